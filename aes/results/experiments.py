"""What `dvc exp show` lists: a few scores, and the settings that have been varied.

DVC gives a column to every value of a file that it follows. So .dvcignore hides params.yaml, and DVC follows
the two small files that are written here.
"""

import io
import json
from pathlib import Path

from ruamel.yaml import YAML

from aes.params import flattened, read_yaml
from aes.pipeline.project import PARAMS, RESULTS
from aes.steps.origin import git
from aes.storage import write_text

SCORES, SETTINGS = RESULTS / "headline.json", RESULTS / "dvc.yaml"
VARIANTS = "aes", "aes_plus"
ALWAYS = "benchmark", "ars.max_margin"
NOTE = (
    "# The settings that DVC shows. A run adds those that differ from the last commit; remove any that you tire of.\n"
)


def follow(benchmark: str) -> None:
    """A benchmark gets its columns once params.yaml has selected it, as an experiment does."""
    if not Path("dvc.yaml").exists():
        return
    now = flattened(read_yaml(PARAMS))
    committed = git("show", f"HEAD:./{PARAMS}")
    before = flattened(read_yaml(committed)) if committed else now
    followed = _followed()
    write_text(SETTINGS, settings_file([key for key in now if key in followed or now[key] != before.get(key)]))

    scores = (read_yaml(SCORES) if SCORES.exists() else None) or {}
    if benchmark in (now["benchmark"], *scores):
        metrics = json.loads((RESULTS / benchmark / "metrics.json").read_bytes())
        scores[benchmark] = {
            ratio: {name: rows[name]["all"] for name in VARIANTS if name in rows and "stale" not in rows[name]}
            for ratio, rows in list(metrics.items())[:1]
        }
    write_text(SCORES, json.dumps(scores, indent=2, sort_keys=True) + "\n")


def _followed() -> list[str]:
    if not SETTINGS.exists():
        return list(ALWAYS)
    return read_yaml(SETTINGS)["stages"]["settings"]["params"][0][f"../{PARAMS}"] or []


def settings_file(keys: list[str]) -> str:
    text = io.StringIO()
    stage = {"cmd": "exit 0", "frozen": True, "params": [{f"../{PARAMS}": keys or ["benchmark"]}]}
    YAML().dump({"stages": {"settings": stage}}, text)
    return NOTE + text.getvalue()
