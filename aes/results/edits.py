"""What an edit changed in a module, statement by statement."""

import ast
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher

from aes.digests import digest
from aes.source import canonical, is_docstring

BLOCKS = "body", "handlers", "cases", "orelse", "finalbody"
MESSAGES = "log.", "logging.", "warnings.warn", "print"
INERT = ast.Raise, ast.Import, ast.ImportFrom, ast.Pass, ast.Global, ast.Nonlocal  # they compute no number


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the heading of a block."""

    lines: range
    function: str  # that it is in
    form: str  # a digest of it and its place, without the wording of messages
    gist: str  # likewise, and without any sentence
    shape: str  # likewise, and without its numbers and comparisons
    inert: bool


def _heading(node: ast.AST) -> ast.AST:
    if isinstance(node, ast.Raise):
        return ast.Raise()
    heading = type(node)(**{name: deepcopy(value) for name, value in ast.iter_fields(node) if name not in BLOCKS})
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(call, ast.Call) and ast.unparse(call.func).startswith(MESSAGES):
        for part in ast.walk(heading):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                part.value = ""
    return heading


def _gist(heading: ast.AST) -> ast.AST:
    for part in ast.walk(heading):
        if isinstance(part, ast.Constant) and isinstance(part.value, str) and " " in part.value:
            part.value = ""
    return heading


def _shape(heading: ast.AST) -> ast.AST:
    for part in ast.walk(heading):
        if isinstance(part, ast.Constant) and isinstance(part.value, int | float):
            part.value = 0
        elif isinstance(part, ast.Compare):
            part.ops = []
    return heading


def _statements(parent: ast.AST, place: tuple[str, ...] = (), function: str = "") -> Iterator[Statement]:
    for block in BLOCKS:
        for node in getattr(parent, block, ()):
            if is_docstring(node):
                continue
            located = getattr(node, "pattern", node)
            end = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
            here, heading = (*place, block), _heading(node)
            inert = isinstance(node, INERT) or (isinstance(node, ast.AnnAssign) and not node.value)
            form, gist, shape = (digest(here, canonical(blank(heading))) for blank in (deepcopy, _gist, _shape))
            yield Statement(range(located.lineno, max(end, located.lineno) + 1), function, form, gist, shape, inert)
            inside = (*here, node.name) if isinstance(node, ast.FunctionDef | ast.ClassDef) else here
            yield from _statements(node, inside, ".".join(inside) if isinstance(node, ast.FunctionDef) else function)


class Edit:
    """Between two texts of a module. One that is new or gone has an empty text."""

    def __init__(self, before: bytes, after: bytes) -> None:
        self.before, self.after = (list(_statements(ast.parse(text))) for text in (before, after))
        old, new = ([each.form for each in side] for side in (self.before, self.after))
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        hunks = [spans for tag, *spans in matcher.get_opcodes() if tag != "equal"]
        self.removed = [each for start, end, _, _ in hunks for each in self.before[start:end]]
        self.added = [each for _, _, start, end in hunks for each in self.after[start:end]]

    @property
    def only_wording(self) -> bool:
        return not (self.removed or self.added)

    def never_run(self, ran_before: Collection[int], ran_after: Collection[int]) -> tuple[list[int], list[int]]:
        """The first lines of the removed statements, and of the added ones, that are not among those that ran."""
        removed, added = self._reworked(self.removed, self.added), self._reworked(self.added, self.removed)
        return _never_run(removed, self.before, self.after, ran_before), _never_run(
            added, self.after, self.before, ran_after
        )

    def renumbered(self) -> list[int]:
        """The first lines of the statements in which only a number or a comparison changed."""
        shapes, forms = {each.shape for each in self.removed}, {each.form for each in self.removed}
        return [
            each.lines[0]
            for each in self._reworked(self.added, self.removed)
            if each.shape in shapes and each.form not in forms
        ]

    @staticmethod
    def _reworked(statements: list[Statement], others: list[Statement]) -> list[Statement]:
        """Without those that differ from one of the others only in a sentence."""
        reworded = {(other.gist, other.form) for other in others}
        return [
            each for each in statements if not any(gist == each.gist and form != each.form for gist, form in reworded)
        ]


def _never_run(
    changed: list[Statement], own: list[Statement], other: list[Statement], ran: Collection[int]
) -> list[int]:
    """A function that only one side has, and that nothing called, is left out: its callers' lines speak for it."""

    def did_run(statement: Statement) -> bool:
        return any(line in ran for line in statement.lines)

    counted = {"", *(each.function for each in other), *(each.function for each in own if did_run(each))}
    return [each.lines[0] for each in changed if not (each.inert or did_run(each)) and each.function in counted]
