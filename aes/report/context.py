"""What a table or figure may read: its records, published values and settings. Never a model."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from aes.pipeline.plan import Need, Sheet
from aes.pipeline.project import RESULTS, Project
from aes.results.record import Record

HEAD_NAMES = {"ce_drw": "CE-DRW", "ldam_drw": "LDAM-DRW"}
# Studies whose published values are other tables'. A row takes the first that has it.
BORROWED = {"headline": ["table01"], "published": ["table06", "table01"]}
PUBLISHED = Path("workflow/published.csv")
DASH = "\N{EN DASH}"
NOT_RUN = "not run"
STALE = " (stale)"


class NotRun(Exception):
    """A layout has no record to show."""


def head_name(heads: str) -> str:
    """`ce_drw+los` as `CE-DRW + LOS`."""
    return " + ".join(HEAD_NAMES.get(head, head.upper()) for head in heads.split("+"))


def spread(values: Iterable[float], digits: int = 1) -> str:
    """The mean, with the sample standard deviation if there are several values; a dash if there is none."""
    series = pd.Series(list(values), dtype=float).dropna()
    if series.empty:
        return DASH
    return f"{series.mean():.{digits}f}" + (f" ± {series.std():.{digits}f}" if len(series) > 1 else "")


def table_of(need: Need) -> str:
    """The file in records/ that has its rows."""
    return "scores" if need.job.step == "validation" else need.job.step


def frame(shown: Mapping[Need, Record], name: str) -> pd.DataFrame:
    """One measure's rows, each with its ratio, variant and seed."""
    rows = [
        {"ratio": need.ratio} | ({"variant": need.variant, "seed": need.seed} if need.variant else {}) | row
        for need, record in shown.items()
        if table_of(need) == name
        for row in record.rows
    ]
    table = pd.DataFrame(rows, columns=None if rows else ["ratio", "variant"]).drop(columns="bits", errors="ignore")
    return table.astype(dict.fromkeys(table.columns[table.isna().all()] if rows else (), float))


@cache
def _published() -> dict[tuple[str, ...], str]:
    values = pd.read_csv(PUBLISHED, dtype=str, keep_default_na=False)
    return {tuple(row[:-1]): row[-1] for row in values.itertuples(index=False)}


class Context:
    def __init__(self, project: Project, sheet: Sheet) -> None:
        self.params, self.ledger, self.sheet, self.study = project.params, project.ledger, sheet, sheet.study
        self.shown = self.ledger.shown(sheet.needs)
        b = self.params.selected  # published values are of networks trained from scratch, so a pretrained one gets none
        self.dataset = self.params.benchmark if b.source == "folder" or b.pretrained.model else b.source
        self.stale = {need for need, record in self.shown.items() if not self.ledger.is_current(record, need.job)}
        marked = {need.variant for need in self.stale}
        self.rows = [
            row.model_copy(update={"label": row.label + STALE, "mark": STALE}) if row.name in marked else row
            for row in sheet.rows
        ]
        wanted = {need.ratio for need in sheet.needs if need.selected or (need.variant and need in self.shown)}
        self.ratios = [
            ratio for ratio in sheet.ratios if ratio in wanted or (not self.of_rows and ratio in self.recorded)
        ]
        self._frame = cache(lambda name: frame(self.shown, name))

    @cached_property
    def of_rows(self) -> list[Need]:
        return [need for need in self.sheet.needs if need.variant]

    @cached_property
    def recorded(self) -> set[str]:
        return {need.ratio for need in self.shown}

    @property
    def is_empty(self) -> bool:
        return not any(need in self.shown for need in self.of_rows or self.sheet.needs)

    @property
    def has_all(self) -> bool:
        return all(need in self.shown for need in self.of_rows if need.selected)

    @property
    def has_published(self) -> bool:
        """Whether it shows scores on the paper's own network."""
        own = "table01" if self.sheet.name == "headline" else self.sheet.name
        return any(key[:2] == (own, self.dataset) for key in _published())

    def record(self, name: str, benchmark: str = "") -> pd.DataFrame:
        """A measure's rows, of this study or as another benchmark last drew them. Empty if it has not been run."""
        if benchmark in ("", self.params.benchmark):
            return self._frame(name).copy()
        other, path = self.params.benchmarks.get(benchmark), RESULTS / benchmark / "records" / f"{name}.csv"
        if other and other.source != "digits" and path.exists():
            return pd.read_csv(path, dtype={"ratio": str})
        return frame({}, name)

    def of(self, name: str) -> pd.DataFrame:
        """A measure's rows in the study's order, with their `label`, `setting` and grid `point`."""
        wanted = pd.DataFrame(
            [(ratio, row.name, row.label, row.setting, row.value) for ratio in self.ratios for row in self.rows],
            columns=["ratio", "variant", "label", "setting", "point"],
        )
        if not any(table_of(need) == name and need.variant for need in self.shown):
            raise NotRun
        return wanted.merge(self.record(name).astype({"variant": str}))

    def paper(self, ratio: str, variant: str, measure: str, dataset: str = "") -> str:
        row = dataset or self.dataset, ratio, variant.removesuffix("_published")
        *earlier, last = BORROWED.get(self.sheet.name, [self.sheet.name])
        table = next((name for name in earlier if (name, *row, "all") in _published()), last)
        return _published().get((table, *row, measure), DASH)
