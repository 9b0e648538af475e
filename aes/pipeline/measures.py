"""The jobs whose outputs the records of one ratio are made from."""

from aes.pipeline.job import Job
from aes.pipeline.ratio import RatioJobs
from aes.pipeline.variants import run_plugins
from aes.studies import Entry


def measure_jobs(jobs: RatioJobs, entries: list[Entry], outliers: Job) -> dict[str, Job]:
    """By the names under which the records step looks for them."""
    params, benchmark = jobs.params, jobs.params.selected

    def having(measure: str) -> list[Entry]:
        return [entry for entry in entries if measure in entry.measures]

    def runs(measure: str) -> list[str]:
        return [entry.id for entry in having(measure) if entry.heads]

    found = {"dataset": jobs.dataset}
    if any(entry.source == "answers" for entry in entries):
        found |= {"backbone": jobs.backbone, "answers": jobs.calibrate(jobs.evaluations, jobs.features)}
    if having("trust"):
        found["answers.outliers"] = jobs.calibrate(runs("trust"), jobs.features_of(outliers))
    if jobs.tlc and (tlc := [entry for entry in entries if entry.source == "tlc"]):
        found["tlc"] = jobs.predict(jobs.tlc, jobs.dataset)
        if "trust" in tlc[0].measures:
            found["tlc.outliers"] = jobs.predict(jobs.tlc, outliers)
        if "engagement" in tlc[0].measures:
            found["engagement"] = jobs.job(
                "time_engagement", spec={}, inputs={"model": jobs.tlc, "dataset": jobs.dataset}
            )
    if runs("audit"):
        spec = {"strengths": params.logit_adjusted.strengths, "scaf": params.scaf}
        found["audit"] = jobs.over_runs("audit", runs("audit"), dict(spec), dataset=jobs.dataset)
    if runs("gradients"):
        found["gradients"] = jobs.over_runs("gradients", runs("gradients"), {})
    if runs("prediction_time"):
        spec = {"mirror": benchmark.features.mirror, "precision": benchmark.stage1.precision}
        found["prediction_time"] = jobs.over_runs(
            "time_prediction", runs("prediction_time"), dict(spec), dataset=jobs.dataset, backbone=jobs.backbone
        )
    for name in runs("stage2_time"):
        run = jobs.runs[jobs.evaluations[name].run].model_copy(update={"snapshots": False})
        inputs = {"features": jobs.features}
        found[f"stage2_time.{name}"] = jobs.job(
            "time_stage2", spec={"run": run}, inputs=inputs, plugins=run_plugins(run)
        )
        found["stage1_time"] = jobs.job(
            "time_stage1", spec=jobs.backbone.spec, inputs={"dataset": jobs.dataset}, plugins=(jobs.network,)
        )
    return found
