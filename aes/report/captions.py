"""A study's own caption, and then the conditions of the records that it shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from aes.pipeline.job import NETWORKS
from aes.report.context import STALE, Context
from aes.results.record import Record
from aes.studies import Row

BUNDLED = {"photographs": "tiles of scikit-learn's two sample photographs", "digits": "scikit-learn's digits"}
MOST_POINTS = 3  # of a grid that have not run, past which a caption only counts them


def caption(context: Context) -> str:
    study, b = context.study, context.params.selected
    records = [record for need, record in context.shown.items() if need.variant]
    notes = [study.caption]
    if context.stale:
        notes.append("Stale: the source was edited after some of these runs. `aes results status` says how.")
    if records and study.table != "large":
        notes += [_protocol(context, records), *_networks(records), *_seeds(context, records), *_outliers(records)]
        notes += [*_tuning(records), *_not_run(context)] if study.table in ("scores", "comparison", "timed") else []
        if context.dataset == "cifar100" and context.has_published:
            recipe = "ResNet-32 experts" if study.needs == "tlc" else "a ResNet-34 trained for 200 epochs"
            quoted = any(row.model == "method" for row in context.rows)
            notes.append(f"Paper: {recipe}{'; other methods as it quotes them' if quoted else ''}.")
    if records and b.source == "digits":
        notes.append("A demonstration on 8x8 digits, not the paper's data.")
    return " ".join(notes)


def _each(records: Iterable[Record], *steps: str) -> Iterator[dict[str, Any]]:
    return (spec for record in records for name, spec in record.settings.items() if name.partition(".")[0] in steps)


def _listed(texts: Iterable[object], between: str = " or ") -> str:
    return between.join(dict.fromkeys(map(str, texts)))


def _protocol(context: Context, records: Sequence[Record]) -> str:
    ratios = {record.ratio for record in records}
    terms = [context.params.benchmark + (f", ratio {min(ratios)}" if len(ratios) == 1 else "")]
    usual = context.params.selected.validation
    sizes = {spec["validation"] for spec in _each(records, "classifier", "calibrate", "fuse", "predict")}
    if sizes:
        others = ", unless stated" if len(sizes) > 1 else ""
        size = usual if usual in sizes else _listed(sorted(sizes))
        terms.append(f"{size} extra validation images a class{others}")
    mirrors = {spec.get("features", spec)["mirror"] for spec in _each(records, "features", "embed", "predict")}
    if len(mirrors) == 1:
        terms.append("mirror averaging" if True in mirrors else "no mirror averaging")
    return f"Ours: {'; '.join(terms)}."


def _networks(records: Sequence[Record]) -> Iterator[str]:
    if backbones := _listed(filter(None, map(_backbone, records))):
        experts = max((spec["experts"] for spec in _each(records, "fuse")), default=1)
        yield f"Backbone: {backbones}" + (f", and up to {experts} of them for aes_plus." if experts > 1 else ".")
    methods = defaultdict(list)
    for spec in _each(records, "method"):
        methods[_terms(spec)].append(spec["method"]["name"])
    usual = max(methods, key=lambda terms: len(methods[terms]), default="")
    for terms, names in methods.items():
        who = "End-to-end methods" if terms == usual and len(set(names)) > 1 else f"Recipe of {_listed(names, ', ')}"
        yield f"{who}: {terms}."
    later = (
        f"{spec['method']['name']} {spec['later']['epochs']}" for spec in _each(records, "method") if spec["later"]
    )
    if listed := _listed(later, ", "):
        yield f"Further epochs, in a second stage: {listed}."
    recipes = {_recipe(spec["recipe"]) for spec in _each(records, "backbone", "method")}
    if methods and len(recipes) > 1:
        yield "Rows of different recipes do not rank their methods."
    devices = (step["device"] for record in records for step in record.steps if step["step"] in NETWORKS)
    if listed := _listed(devices, "; "):
        yield f"Trained on: {listed}."


def _backbone(record: Record) -> str:
    if spec := record.settings.get("embed"):
        return f"pretrained {spec['model']}, frozen" + (f", at {spec['size']} pixels" if spec["size"] else "")
    if "backbone" not in record.settings:
        return ""
    recipe = record.settings["backbone"]["recipe"]
    given = [note["name"] for role, note in record.inputs.items() if role.startswith("checkpoint")]
    trained = f"checkpoint {given[0]}" if given else f"{recipe['epochs']} epochs"
    if tuned := record.settings["backbone"].get("pretrained"):
        return f"pretrained {tuned['model']}, tuned, {trained}"
    return f"{recipe['network']} of width {recipe['width']}, {trained}"


def _recipe(recipe: dict[str, Any]) -> str:
    optimiser = "Muon" if recipe.get("muon_lr") else "SGD"
    return f"{recipe['network']} of width {recipe['width']}, {recipe['epochs']} epochs of {optimiser}"


def _terms(spec: dict[str, Any]) -> str:
    policy = spec["augment"]["policy"]
    return _recipe(spec["recipe"]) + ("" if policy == "none" else f", the {policy} policy")


def _tuning(records: Sequence[Record]) -> Iterator[str]:
    if any("strengths" in spec for spec in _each(records, "predict")):
        yield '"Tuned" is an end-to-end method with logit adjustment added, at the strength that validation picks.'


def _seeds(context: Context, records: Sequence[Record]) -> Iterator[str]:
    if len({spec["split"]["seed"] for spec in _each(records, "dataset")}) > 1:
        spreads = "; ± is their standard deviation" if context.study.table not in ("", "claims") else ""
        yield f"Each run has its own split, backbone and heads{spreads}."
    elif len(seeds := {spec["run"]["seed"] for spec in _each(records, "stage2")}) > 1:
        yield f"The {len(seeds)} seeds share one split and backbone, so whole runs would vary more."
    elif context.study.claims or context.study.versus:
        yield "With one run, an interval covers only the choice of test images."


def _not_run(context: Context) -> Iterator[str]:
    shown, planned = {need[:2] for need in context.shown}, {need.variant for need in context.sheet.needs}
    rows = [row for row in context.rows if row.name in planned or row.model in ("tlc", "method")]
    ratios = defaultdict(list)
    for ratio in context.ratios:
        names = _names_of([row for row in rows if (ratio, row.name) not in shown], rows)
        ratios["; ".join(names) if any("," in name for name in names) else ", ".join(names)].append(ratio)
    for names_text, own in ratios.items():
        if names_text:
            yield "Not run" + f" at ratio {' or '.join(own)}" * (len(context.ratios) > 1) + f": {names_text}."


def _names_of(absent: list[Row], rows: list[Row]) -> list[str]:
    """All the methods, or many points of a grid, are named as one."""
    methods, points = [row for row in rows if row.model == "method"], [row for row in absent if row.setting]
    if len(points) > MOST_POINTS:
        together, name = points, f"{len(points)} of the {len(rows)} rows"
    elif len(methods) > 1 and all(row in absent for row in methods):
        together, name = methods, "every end-to-end method"
    else:
        return list(map(_row_name, absent))
    return [name, *(_row_name(row) for row in absent if row not in together)]


def _row_name(row: Row) -> str:
    return row.name if row.setting else row.label.removesuffix(STALE).removesuffix(", published recipe")


def _outliers(records: Sequence[Record]) -> Iterator[str]:
    sets = (
        BUNDLED.get(record.settings["outliers"]["source"]) or f"the folder {record.inputs['ood']['name']}"
        for record in records
        if "outliers" in record.settings
    )
    if listed := _listed(sets):
        yield f"Outliers: {listed}."
