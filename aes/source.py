"""The source code that jobs run: each module's digest, and what it imports."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from aes.digests import digest
from aes.errors import AesError

ROOT = Path(__file__).parents[1]


class Module(NamedTuple):
    digest: str
    imports: list[str]  # of this package or the project


def canonical(node: Any) -> Any:
    """A syntax tree as plain lists, without comments, docstrings or layout; the same on every Python version."""
    if isinstance(node, list):
        return [canonical(item) for item in node if not is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # some versions put empty strings between the fields
        return ["JoinedStr", canonical([part for part in node.values if getattr(part, "value", None) != ""])]
    if isinstance(node, ast.AST):
        fields = {name: canonical(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]
    return node


def is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def file_of(module: str) -> Path | None:
    """In this package, or else in the project, where a user's own modules are."""
    *package, name = module.split(".")
    folder = (ROOT if module.split(".")[0] == "aes" else Path.cwd()).joinpath(*package)
    # Names are compared exactly, since some file systems would match the class `Stage2` with stage2.py.
    if name.isidentifier() and folder.is_dir() and {name, f"{name}.py"} & {path.name for path in folder.iterdir()}:
        return next((file for file in (folder / name / "__init__.py", folder / f"{name}.py") if file.is_file()), None)
    return None


def _parsed(module: str) -> tuple[Path, ast.Module]:
    file = file_of(module)
    if file is None:
        raise AesError(f"There is no {module.replace('.', '/')}.py in {Path.cwd()}. Add it, or mend `plugins`.")
    try:
        return file, ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise AesError(f"{file}, line {error.lineno}: {error.msg}.") from error


@cache
def declared(module: str, name: str) -> Any:
    """A module's literal constant, or None. The module is not imported, and so neither is torch."""
    for statement in _parsed(module)[1].body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == name:
            return ast.literal_eval(statement.value)
    return None


def _imported(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                base = ".".join(filter(None, [package.rsplit(".", level - 1)[0] if level else None, module]))
                yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(function, [ast.Constant(str(name)), *_]) if ast.unparse(function).endswith("import_module"):
                yield name


class Source:
    """The working tree's modules, read when first asked for; or, given `modules`, those of an earlier time."""

    def __init__(self, modules: dict[str, Module] | None = None) -> None:
        self.live, self.modules = modules is None, modules or {}
        self._file = cache(file_of)
        self.code = cache(self._code)

    def __getitem__(self, name: str) -> Module:
        if self.live and name not in self.modules:
            file, tree = _parsed(name)
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            dotted = {package, *_imported(tree, package)}
            reached = {prefix for each in dotted for prefix in accumulate(each.split("."), "{}.{}".format)}
            self.modules[name] = Module(digest(canonical(tree)), sorted(filter(self._file, reached - {name})))
        return self.modules.get(name, Module("absent", []))

    def closure(self, names: Iterable[str]) -> dict[str, str]:
        """The digests of the modules and of all that they import, directly or not."""
        found, waiting = {}, set(names)
        while waiting:
            module = self[name := waiting.pop()]
            found[name] = module.digest
            waiting |= set(module.imports) - found.keys()
        return dict(sorted(found.items()))

    def _code(self, names: frozenset[str]) -> str:
        return digest(self.closure(names))
