"""`aes upgrade`: give a project of aes 0.3 the present workflow files, and turn its results into records."""

from collections.abc import Sequence
from pathlib import Path

from aes.params import parse_assignments
from aes.pipeline.project import RESULTS, load_settings
from aes.results.ledger import is_of_0_3
from aes.results.migrate import Migration
from aes.storage import write_bytes
from aes.template import PLUMBING, shipped_files

KEPT = Path("before-upgrade")


def upgrade(trained_on: str, config: Sequence[str]) -> None:
    overrides = parse_assignments(config)
    load_settings(overrides)  # so that nothing is replaced outside a project
    rules = Path("workflow/rules")
    if (rules / "targets.smk").exists():
        _replace_files(rules)
    folders = [RESULTS / overrides["benchmark"]] if "benchmark" in overrides else sorted(RESULTS.glob("*"))
    old = list(filter(is_of_0_3, folders))
    for results in old:
        print(f"{results}: {Migration(results, overrides, trained_on).run()}")
    print("Now draw each benchmark, and commit results/." if old else "No results of 0.3 are left to upgrade.")


def _replace_files(rules: Path) -> None:
    """params.yaml, studies, published values, the SLURM profile and plugins stay as they are."""
    new = {name: file for name, file in shipped_files().items() if name.startswith(PLUMBING)}
    old = [path for path in {*map(Path, new), *rules.glob("*.smk")} if path.exists()]
    for path in old:
        if not (kept := KEPT / f"{path}.old").exists():
            write_bytes(kept, path.read_bytes())
    for name, file in new.items():
        earlier = Path(name).read_bytes() + b"\n" if name == ".dvcignore" and Path(name).exists() else b""
        Path(name).write_bytes(earlier + file.read_bytes())
    for name in "analysis.smk", "targets.smk":
        (rules / name).unlink(missing_ok=True)
    print(f"Replaced the Snakefile, its rules and dvc.yaml. The old ones are in {KEPT}/, in case you had edited them.")
