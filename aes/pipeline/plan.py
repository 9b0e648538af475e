"""All the jobs behind the selected studies of one benchmark."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from aes.config import Params
from aes.errors import AesError
from aes.heads.runs import stage2_run
from aes.params import checked, read_yaml
from aes.pipeline.inputs import find_data, find_file, find_outliers, home
from aes.pipeline.job import External, Job, ancestry
from aes.pipeline.keys import ROOT
from aes.pipeline.measures import measure_jobs
from aes.pipeline.ratio import RatioJobs
from aes.pipeline.variants import Resolved, resolve, study_rows
from aes.studies import Entry, Sheet, Studies, Study

STUDIES = Path("workflow/studies.yaml")
PUBLISHED = Path("workflow/published.csv")
PAGE = ROOT / "aes/report/page.html", ROOT / "aes/report/style.css"
RESULTS = Path("results")
TARGETS = "all", "stage1", "heads"
STANDARD = "standard"  # every study that is not `extra`


def load_studies() -> Studies:
    return checked(Studies, read_yaml(STUDIES), str(STUDIES))


class Plan:
    def __init__(self, params: Params, studies: Studies, selected: Sequence[str]) -> None:
        named = {*selected, *(params.selected.studies if "all" in selected else ())} - {"all"}
        if unknown := sorted(named - {STANDARD, *studies.studies}):
            raise AesError(f"{', '.join(unknown)} is not a study. Choose from all, {', '.join(studies.studies)}.")
        self.params, self.studies = params, studies
        self.store = home() / "work" / params.benchmark
        layout, data = find_data(params)
        ratios = [RatioJobs(params, ratio, self.store, layout, data) for ratio in params.selected.ratios]
        self.ratios = {jobs.name: jobs for jobs in ratios}
        self.entries: dict[tuple[str, str, int], Entry] = {}
        self.variant = cache(lambda name: resolve(params, name, studies.variants[name]))
        self.with_snapshots = {
            run.model_dump_json()
            for name, variant in studies.variants.items()
            for seed in params.selected.seeds
            if variant.snapshots and (run := stage2_run(self.variant(name).params, seed))
        }
        met = {"": True, "tlc": ratios[0].tlc, "stage1": params.selected.recipe}
        sheets = [
            self._add(name, study)
            for name, study in studies.studies.items()
            if (name in named or (STANDARD in named and not study.extra)) and met[study.needs]
        ]
        if not sheets and studies.studies[selected[0]].needs == "tlc":
            raise AesError(
                f"{selected[0]} needs TLC at ratio {ratios[0].name}. Add that to the benchmark's tlc.ratios."
            )
        if not sheets:
            raise AesError(f"{selected[0]} needs a backbone that Stage 1 trains, and this one is pretrained.")
        self.results = self._result_jobs(sheets)
        experts = (
            jobs.experts[jobs.expert(params, index)] for jobs in ratios for index in range(params.selected.experts)
        )
        self.backbones = [expert.backbone or expert.features for expert in experts]
        self.jobs = ancestry(self.backbones + self.results)
        heads = [job for job in self.jobs.values() if job.step == "stage2"]
        self.targets = dict(zip(TARGETS, (self.backbones + self.results, self.backbones, heads), strict=True))

    def _add(self, name: str, study: Study) -> Sheet:
        everywhere = list(self.ratios)
        ratios = everywhere if study.ratios == "all" else everywhere[:1]
        rows = study_rows(study, self.variant)
        for row in rows:
            for ratio in ratios:
                self._enter(ratio, row, study)
        for claim in study.claims:
            measured = study.model_copy(update={"measures": ("gradients",) if claim.on.startswith("blindness") else ()})
            for variant in claim.variant, claim.than:
                for ratio in everywhere if claim.ratios == "all" else everywhere[:1]:
                    self._enter(ratio, self.variant(variant), measured)
        return Sheet(name=name, study=study, ratios=tuple(ratios), rows=tuple(row.row for row in rows))

    def _enter(self, ratio: str, row: Resolved, study: Study) -> None:
        """Note that a study needs a row's answers."""
        seeds = row.params.selected.seeds[: None if study.seeds == "all" else 1]
        runs = [
            run.model_copy(update={"snapshots": run.model_dump_json() in self.with_snapshots})
            for seed in seeds
            if row.variant.model in ("heads", "plus") and (run := stage2_run(row.params, seed, row.variant.without))
        ]
        for entry in self.ratios[ratio].entries(row, runs):
            before = self.entries.get((ratio, entry.variant, entry.seed))
            self.entries[ratio, entry.variant, entry.seed] = entry.model_copy(
                update={
                    "test": study.test or bool(before and before.test),
                    "metric": row.variant.metric,
                    "measures": tuple(sorted({*study.measures, *(before.measures if before else ())})),
                }
            )

    def _result_jobs(self, sheets: list[Sheet]) -> list[Job]:
        params, job = self.params, partial(Job, self.store, label=self.params.benchmark)
        by_ratio: dict[str, list[Entry]] = {ratio: [] for sheet in sheets for ratio in sheet.ratios}
        for entry in self.entries.values():
            by_ratio.setdefault(entry.ratio, []).append(entry)
        folder = find_outliers(params)
        source = "folder" if folder else "photographs" if params.selected.source == "digits" else "digits"
        spec = {"source": source, "size": params.selected.split.image_size, "centre": params.selected.split.centre}
        outliers = job("outliers", spec=spec, inputs={"folder": folder} if folder else {})
        inputs = {
            f"{ratio}/{name}": measure
            for ratio, entries in by_ratio.items()
            for name, measure in measure_jobs(self.ratios[ratio], entries, outliers).items()
        }
        claims = [claim for sheet in sheets for claim in sheet.study.claims]
        ratios = [ratio for ratio in self.ratios if ratio in by_ratio]
        scored = {"ratios": ratios, "entries": list(self.entries.values()), "claims": claims}
        records = job("records", spec=scored, inputs=inputs)

        # Where the files are is no setting: it would change the keys, and publish a path.
        settings = params.model_dump(mode="json")
        settings |= {"data": "", "ood": folder.output.name if folder else "", "cores": 1, "studies": ["all"]}
        for benchmark in settings["benchmarks"].values():
            benchmark["checkpoint"] = Path(benchmark["checkpoint"]).name
            benchmark["pretrained"]["weights"] = Path(benchmark["pretrained"]["weights"]).name
        shared: dict[str, Job | External] = {"records": records, "published": find_file(PUBLISHED)}
        drawn = {"params": settings, "sheets": [sheet for sheet in sheets if sheet.study.figure]}
        tabled = {"params": settings, "sheets": [sheet for sheet in sheets if sheet.study.table]}
        tables = job("tables", spec=tabled, inputs=shared | self._other_benchmarks())
        figures = job("figures", spec=drawn, inputs=shared)
        page = {"params": settings} | {file.stem: file.read_text("utf-8") for file in PAGE}
        report = job("report", spec=page, inputs={"tables": tables, "figures": figures})
        return [records, tables, figures, report]

    def _other_benchmarks(self) -> dict[str, External]:
        """Their published records, for the tables that span benchmarks. Their runs are never started."""
        return {
            f"{name}/{record}": find_file(path)
            for name, benchmark in self.params.benchmarks.items()
            for record in ("scores", "classes")
            if name != self.params.benchmark and benchmark.source != "digits"
            if (path := RESULTS / name / "records" / f"{record}.csv").exists()
        }
