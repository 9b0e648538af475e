"""Drawing a benchmark's tables, figures and page from its records."""

import logging
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from aes import storage
from aes.digests import digest
from aes.errors import AesError
from aes.pipeline.job import ancestry
from aes.pipeline.plan import needs_of
from aes.pipeline.project import Project
from aes.report.captions import caption
from aes.report.context import DASH, NOT_RUN, Context, NotRun
from aes.report.formats import write_table
from aes.report.layouts import FIGURES, TABLES
from aes.report.numbers import write_numbers
from aes.report.page import write_page
from aes.results.experiments import follow
from aes.source import Source

log = logging.getLogger(__name__)

WHOLE = "all", "draw"  # any other target is one study, which is drawn alone


class Drawing:
    """A selected study is drawn once it has a record. One that was drawn before is always drawn again."""

    def __init__(self, project: Project, target: str) -> None:
        self.project, self.target, self.results = project, target, project.results

    def check(self) -> None:
        """Before `draw`, which has no way to make what is lacking."""
        ledger = self.project.ledger
        if ledger.damaged:
            faults = "".join(f"\n  {file}: {cause}" for file, cause in ledger.damaged.items())
            raise AesError(f"Damaged records. Restore them with git, or let the target `all` redo them:{faults}")
        if all(context.is_empty for context in self.contexts):
            raise AesError(f"{ledger.folder} has no record of these settings. The target `all` makes them.")

    @cached_property
    def contexts(self) -> list[Context]:
        project = self.project
        sheets = project.sheets if self.target in WHOLE else project.selection(self.target)
        project.collect(needs_of(sheets))
        contexts = [Context(project, sheet) for sheet in sheets]
        return [context for context in contexts if not context.is_empty or project.is_drawn(context.sheet.name)]

    def _laid_out(self, context: Context, layout: Callable[[Context], Any], absent: Callable[[], Any]) -> Any:
        try:
            return layout(context)
        except NotRun:
            return absent() if self.project.is_drawn(context.sheet.name) else None

    def tables(self) -> None:
        """With the files of plain numbers."""
        for context in self.contexts:
            if not (study := context.study).table:
                continue
            layout = resolve_name(f"aes.report.tables.{TABLES[study.table]}")
            table = self._laid_out(context, layout, lambda: pd.DataFrame({"Result": [NOT_RUN]}))
            if table is not None:
                empty = [name for name in table.columns if name.startswith("Paper") and (table[name] == DASH).all()]
                write_table(
                    table.drop(columns=empty), study.title, caption(context), self.results / "tables" / study.file
                )
        if self.target in WHOLE:
            write_numbers(self.project, self.contexts)

    def figures(self) -> None:
        """They are slow, so work/ keeps each under a digest of all that it shows."""
        source = Source()
        for context in self.contexts:
            if not context.study.figure:
                continue
            name = f"aes.report.figures.{FIGURES[context.study.figure]}"
            code = source.code(frozenset({name.partition(":")[0], __name__})), version("matplotlib"), version("seaborn")
            shown = [(*need.run, record.checksum) for need, record in context.shown.items()]
            key = digest(name, code, shown, context.ratios, [row.model_dump(mode="json") for row in context.rows])
            if not storage.intact(kept := self.project.store.folder / "figures" / f"{key}.safetensors"):
                from aes.report.figures import style  # seaborn takes over a second to import

                style.use_style()
                if not (figure := self._laid_out(context, resolve_name(name), style.not_run)):
                    continue
                storage.save(kept, {kind: np.frombuffer(file, np.uint8) for kind, file in style.files(figure).items()})
            for kind, file in storage.load(kept, framework="np")[0].items():
                storage.write_bytes(self.results / "figures" / f"{context.study.file}.{kind}", file.tobytes())

    def report(self) -> None:
        project = self.project
        if self.target not in WHOLE:
            log.warning("\n".join(map(str, sorted(self.results.glob(f"*/{self.contexts[0].study.file}.*")))))
            return
        write_page(project, [context for context in self.contexts if project.is_drawn(context.sheet.name)])
        follow(project.params.benchmark)
        if self.target == "all":
            project.store.track(ancestry(need.job for need in needs_of(project.sheets)))
        absent = {need[:2] for c in self.contexts for need in c.of_rows if need.selected and need not in c.shown}
        stale = {need[:2] for context in self.contexts for need in context.stale if need.variant}
        if absent or stale:
            log.warning(
                "%d rows are not run, and %d are stale. `aes results status` says why.", len(absent), len(stale)
            )
        log.warning("Results are in %s; open report.html there.", self.results)
