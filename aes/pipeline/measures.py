"""The jobs whose outputs the records of one ratio are made from."""

from aes.heads.runs import run_plugins
from aes.pipeline.expert import ExpertJobs, images_of
from aes.pipeline.job import External, Job
from aes.pipeline.ratio import RatioJobs, plus_source
from aes.studies import Entry


def measure_jobs(jobs: RatioJobs, entries: list[Entry], outliers: Job) -> dict[str, Job | External]:
    """By the names under which the records step looks for them."""
    found: dict[str, Job | External] = {"dataset": jobs.dataset}
    trained = {name for entry in entries for name in entry.trained}
    for suffix, expert in jobs.experts.items():
        if own := [entry for entry in entries if entry.source == f"answers{suffix}"]:
            found |= _on_backbone(expert, suffix, own, outliers)
        if expert.backbone and f"backbone{suffix}" in trained:
            found[f"backbone{suffix}"] = expert.backbone
    for team, blends in jobs.blends.items():
        source = plus_source(team)
        found[source] = jobs.fuse(team, blends)
        if trusted := [entry.id for entry in _having(entries, "trust") if entry.source == source]:
            found[f"{source}.outliers"] = jobs.fuse(team, trusted, outliers)
    if jobs.tlc and (tlc := [entry for entry in entries if entry.source == "tlc"]):
        found |= {"tlc": jobs.predict(jobs.tlc, jobs.dataset), "tlc.model": jobs.tlc}
        if _having(tlc, "trust"):
            found["tlc.outliers"] = jobs.predict(jobs.tlc, outliers)
        if _having(tlc, "engagement"):
            found["engagement"] = jobs.job(
                "time_engagement", spec={}, inputs=images_of(jobs.dataset) | {"model": jobs.tlc}
            )
    for key, job in jobs.compare(jobs.models, jobs.dataset).items():
        found |= {f"compare.{key}": job, f"model.{key}": External(jobs.models[key].output, key)}
        if any(entry.source == f"compare.{key}" for entry in _having(entries, "trust")):
            found[f"compare.{key}.outliers"] = jobs.compare([key], outliers, job)[key]
    return found


def _having(entries: list[Entry], measure: str) -> list[Entry]:
    return [entry for entry in entries if measure in entry.measures]


def _on_backbone(jobs: ExpertJobs, suffix: str, entries: list[Entry], outliers: Job) -> dict[str, Job]:
    params, benchmark, images = jobs.params, jobs.params.selected, images_of(jobs.dataset)

    def runs(measure: str) -> list[str]:
        return [entry.id for entry in _having(entries, measure) if entry.heads]

    found = {f"answers{suffix}": jobs.calibrate(jobs.evaluations, jobs.features)}
    if _having(entries, "trust"):
        found[f"answers{suffix}.outliers"] = jobs.calibrate(runs("trust"), jobs.features_of(outliers))
    if runs("audit"):
        spec = {"strengths": params.logit_adjusted.strengths, "scaf": params.scaf}
        found[f"audit{suffix}"] = jobs.over_runs("audit", runs("audit"), dict(spec), dataset=jobs.dataset)
    if runs("gradients"):
        found[f"gradients{suffix}"] = jobs.over_runs("gradients", runs("gradients"), {})
    if not (backbone := jobs.backbone):
        return found
    if timed := runs("prediction_time"):
        spec = {"mirror": benchmark.features.mirror, "precision": backbone.spec["recipe"].precision}
        found[f"prediction_time{suffix}"] = jobs.over_runs(
            "time_prediction", timed, dict(spec), backbone=backbone, **images
        )
    for name in runs("stage2_time"):
        run = jobs.runs[jobs.evaluations[name].run].model_copy(update={"snapshots": False})
        found[f"stage2_time.{name}"] = jobs.job(
            "time_stage2", spec={"run": run}, inputs={"features": jobs.features}, plugins=run_plugins(run)
        )
        found[f"stage1_time{suffix}"] = jobs.job(
            "time_stage1", spec=backbone.spec, inputs=images, plugins=backbone.plugins
        )
    return found
