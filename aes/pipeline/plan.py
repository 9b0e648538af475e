"""What each table and figure of a benchmark needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from aes.config import Params
from aes.errors import AesError
from aes.heads.runs import stage2_run
from aes.pipeline.graph import Graph
from aes.pipeline.inputs import Inputs
from aes.pipeline.job import Job
from aes.pipeline.variants import Resolved, resolve, study_rows
from aes.studies import Row, Studies, Study

HEADLINE = "headline"  # always part of `all`, since metrics.json and the DVC plots come from it
STANDARD = "standard"  # every study that is not `extra`


class Need(NamedTuple):
    """One record that a study would show. Those of a whole ratio have no variant."""

    ratio: str
    variant: str
    seed: int
    job: Job  # a measure
    selected: bool  # or else it is shown if it exists, and never computed

    @property
    def run(self) -> tuple[str, str, int]:
        return self.ratio, self.variant, self.seed


@dataclass(frozen=True, eq=False)
class Sheet:
    """A study as planned for one benchmark."""

    name: str
    study: Study
    ratios: tuple[str, ...]
    rows: tuple[Row, ...]
    needs: tuple[Need, ...]


def needs_of(sheets: Iterable[Sheet]) -> list[Need]:
    return list(dict.fromkeys(need for sheet in sheets for need in sheet.needs))


class Plan:
    def __init__(self, params: Params, studies: Studies, inputs: Inputs, recorded: Iterable[float | str] = ()) -> None:
        """Ratios that are `recorded` are shown, even if the benchmark no longer lists them."""
        self.params, self.studies, b = params, studies.with_methods(params.methods), params.selected
        ratios = dict.fromkeys([*b.ratios, *(() if b.checkpoint else recorded)])
        self._graph = cache(lambda ratio, seed: Graph(params, inputs, ratio, seed))
        self.graphs = [self._graph(ratio, b.seeds[0] if b.has_whole_runs else 0) for ratio in ratios]
        self.variant = cache(lambda name: resolve(params, name, self.studies.variants[name]))
        self.sheet = cache(self._sheet)
        self._backbone_is = {"stage1": bool(b.recipe), "scratch": bool(b.recipe) and not b.tuned}
        self._with_snapshots = {
            run.model_dump_json()
            for name, variant in self.studies.variants.items()
            for seed in b.seeds
            if variant.snapshots and (run := stage2_run(self.variant(name).params, seed))
        }

    def select(self, names: Sequence[str]) -> list[Sheet]:
        """In the order of studies.yaml, and without those that need what the benchmark does not train."""
        b, studies = self.params.selected, self.studies.studies
        named = {*names, *(b.studies if "all" in names else ())} - {"all"}
        if unknown := sorted(named - {STANDARD, *studies}):
            raise AesError(f"{', '.join(unknown)} is not a study. Choose from all, {', '.join(studies)}.")
        has_tlc = b.tlc and b.ratios[0] in b.tlc.ratios
        met = {"": True, "tlc": has_tlc, "published": b.comparison.published} | self._backbone_is
        chosen = [name for name, study in studies.items() if name in named or (STANDARD in named and not study.extra)]
        if sheets := [self.sheet(name) for name in chosen if met[studies[name].needs]]:
            return sheets
        if studies[chosen[0]].needs == "tlc":
            raise AesError(
                f"{chosen[0]} needs TLC at ratio {self.graphs[0].name}. Add that to the benchmark's tlc.ratios."
            )
        if studies[chosen[0]].needs == "published":
            raise AesError(f"{chosen[0]} needs some methods under the benchmark's comparison.published.")
        how = " from scratch" if studies[chosen[0]].needs == "scratch" else ""
        raise AesError(f"{chosen[0]} needs a backbone that Stage 1 trains{how}, and this one is pretrained.")

    def every_sheet(self) -> list[Sheet]:
        """Selected or not."""
        studies = self.studies.studies
        return [self.sheet(name) for name in studies if self._backbone_is.get(studies[name].needs, True)]

    def every_need(self) -> list[Need]:
        return needs_of(self.every_sheet())

    def backbones(self) -> list[Job]:
        params, b = self.params, self.params.selected
        return [
            graph.backbone(params, expert) or graph.features(params, expert, graph.dataset)
            for seed in (b.seeds if b.has_whole_runs else [0])
            for graph in (self._graph(ratio, seed) for ratio in b.ratios)
            for expert in range(b.experts)
        ]

    def _at(self, ratios: str) -> list[Graph]:
        return self.graphs if ratios == "all" else self.graphs[:1]

    def _sheet(self, name: str) -> Sheet:
        study, needs = self.studies.studies[name], []
        rows, graphs = study_rows(study, self.variant), self._at(study.ratios)
        measures = ["scores" if study.test else "validation", *study.measures]
        for row in [*rows, *map(self.variant, study.beside)]:
            needs += [need for graph in graphs for need in self._needs(graph, row, study, measures)]
        for claim in study.claims:
            measures = ["scores", "gradients"] if claim.on.startswith("blindness") else ["scores"]
            for row in map(self.variant, (claim.variant, claim.than)):
                needs += [need for graph in self._at(claim.ratios) for need in self._needs(graph, row, study, measures)]
        used = {job for need in needs if need.selected for job in need.job.networks}
        reached = {need.ratio for need in needs}
        for graph in (graph for graph in self.graphs if graph in graphs or graph.name in reached):
            listed, backbone = graph.ratio in self.params.selected.ratios, graph.backbone(self.params)
            jobs = [graph.job("aes.measures.classes", {}, {"dataset": graph.dataset})]
            if backbone and (backbone in used or not listed):
                jobs.append(graph.job("aes.measures.stage1", {}, {"backbone": backbone}))
            needs += [Need(graph.name, "", 0, job, listed) for job in jobs]
        ratios = tuple(graph.name for graph in graphs)
        return Sheet(name, study, ratios, tuple(row.row for row in rows), tuple(dict.fromkeys(needs)))

    def _needs(self, first: Graph, row: Resolved, study: Study, measures: list[str]) -> Iterator[Need]:
        listed = first.ratio in self.params.selected.ratios
        for graph, seeds in self._repeats(first, row, study):
            runs = [
                run.model_copy(update={"snapshots": run.model_dump_json() in self._with_snapshots})
                for seed in seeds
                if row.variant.model in ("heads", "plus") and (run := stage2_run(row.params, seed, row.variant.without))
            ]
            for entry in graph.entries(row, runs):
                for job in filter(None, (graph.measure(name, entry) for name in measures)):
                    yield Need(graph.name, row.row.name, entry.seed, job, listed and entry.selected)

    def _repeats(self, first: Graph, row: Resolved, study: Study) -> list[tuple[Graph, Sequence[int]]]:
        """The whole runs of a row, each with its seeds of Stage 2."""
        b = row.params.selected
        if study.seeds != "all" or not b.has_whole_runs:
            return [(first, b.seeds[: 1 if study.seeds == "first" else None])]
        most = b.comparison.runs if row.variant.model in ("method", "tlc") else None
        return [(self._graph(first.ratio, seed), [seed]) for seed in b.seeds[:most]]
