"""The files of a new project. They are this repository's own, and a build copies them into the package."""

from pathlib import Path

PACKAGE = Path(__file__).parent
BUILT = "project"  # the folder of the package that a build adds
PLUMBING = "Snakefile", "dvc.yaml", ".dvcignore", "workflow/rules/"  # what `aes upgrade` replaces
FILES = *PLUMBING[:3], "params.yaml", ".gitignore", ".dvc/config", ".dvc/.gitignore", "profiles/*/*", "workflow/**/*.*"


def packed(name: str) -> str:
    """Packaging tools drop names that start with a dot, and DVC would take a dvc.yaml for a pipeline."""
    return "/".join(f"dot{part}" if part.startswith(".") else part for part in name.split("/")) + ".in"


def shipped_files() -> dict[str, Path]:
    """By their paths in a project."""
    if not (PACKAGE / BUILT).is_dir():
        found = (file for pattern in FILES for file in PACKAGE.parent.glob(pattern))
        return {file.relative_to(PACKAGE.parent).as_posix(): file for file in found if file.suffix != ".pyc"}
    files = {file.relative_to(PACKAGE / BUILT).as_posix(): file for file in (PACKAGE / BUILT).rglob("*.in")}
    return {f"/{name}".replace("/dot.", "/.")[1:].removesuffix(".in"): file for name, file in files.items()}
