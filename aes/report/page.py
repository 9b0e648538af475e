"""One self-contained page, and the settings and origins behind it."""

import base64
import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Template
from ruamel.yaml import YAML

from aes.pipeline.job import NETWORKS
from aes.pipeline.project import Project
from aes.report.captions import caption
from aes.report.context import Context
from aes.results.record import Record
from aes.storage import write_text

HERE = Path(__file__).parent


def write_page(project: Project, contexts: Sequence[Context]) -> None:
    text = io.StringIO()
    yaml = YAML()
    yaml.default_flow_style = None
    yaml.dump(_settings(project, [record for context in contexts for record in context.shown.values()]), text)
    write_text(project.results / "settings.yaml", text.getvalue())
    page = Template((HERE / "page.html").read_text("utf-8"), autoescape=True, trim_blocks=True).render(
        benchmark=project.params.benchmark,
        items=[_item(context, project.results) for context in contexts],
        settings=text.getvalue(),
        style=(HERE / "style.css").read_text("utf-8"),
    )
    write_text(project.results / "report.html", page)


def _settings(project: Project, records: Sequence[Record]) -> dict[str, Any]:
    """Without what only selects, or says where files are: a path is never published."""
    params = project.params
    left_out = dict.fromkeys(("data", "ood", "cores", "studies", "compare"), True)
    settings = params.model_dump(
        mode="json", exclude=left_out | {"benchmarks": params.benchmarks.keys() - {params.benchmark}}
    )
    b = settings["benchmarks"][params.benchmark]
    b["checkpoint"], b["pretrained"]["weights"] = Path(b["checkpoint"]).name, Path(b["pretrained"]["weights"]).name
    origins = (
        {name: (record.origin | step)[name] for name in ("commit", "dirty", "device", "precision")}
        | {"versions": record.origin["versions"]}
        for record in records
        for step in record.steps
        if step["step"] in (*NETWORKS, "stage2")
    )
    inputs = {role: note for record in records for role, note in record.inputs.items()}
    return settings | {
        "inputs": dict(sorted((inputs | {"data": project.inputs.data.note()}).items())),
        "trained": list({repr(origin): origin for origin in origins}.values()),
    }


def _item(context: Context, results: Path) -> dict[str, Any]:
    study = context.study
    item = {"name": context.sheet.name, "title": study.title, "caption": caption(context)}
    if study.figure:
        return item | {"image": base64.b64encode((results / "figures" / f"{study.file}.png").read_bytes()).decode()}
    columns, *rows = csv.reader((results / "tables" / f"{study.file}.csv").read_text("utf-8").splitlines())
    return item | {"columns": columns, "rows": rows}
