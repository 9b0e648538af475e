"""What tables and figures may read: records, published values and settings. Never a model."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from aes.config import Benchmark, Params, Settings
from aes.studies import Sheet

HEAD_NAMES = {"ce_drw": "CE-DRW", "ldam_drw": "LDAM-DRW"}
UNPUBLISHED = "audit", "fusion", "large", "timed", "trust", "tuning"  # layouts with no CIFAR-100 value of a paper
BORROWED = {"headline": "table01"}  # studies whose published values are another table's
DASH = "\N{EN DASH}"


class Spec(Settings):
    params: Params
    sheets: tuple[Sheet, ...]


def head_name(heads: str) -> str:
    """`ce_drw+los` as `CE-DRW + LOS`."""
    return " + ".join(HEAD_NAMES.get(head, head.upper()) for head in heads.split("+"))


def spread(values: Iterable[float], digits: int = 1) -> str:
    """The mean, with the sample standard deviation if there are several values; a dash if there is none."""
    series = pd.Series(list(values), dtype=float).dropna()
    if series.empty:
        return DASH
    return f"{series.mean():.{digits}f}" + (f" ± {series.std():.{digits}f}" if len(series) > 1 else "")


def _backbone(b: Benchmark) -> str:
    if not (r := b.recipe):
        return f"pretrained {b.pretrained.model}, frozen" + (
            f", at {b.pretrained.size} pixels" if b.pretrained.size else ""
        )
    trained = f"checkpoint {b.checkpoint}" if b.checkpoint else f"{r.epochs} epochs"
    return f"{r.network} of width {r.width}, {trained}" + f", and {b.experts} of them for aes_plus" * (b.experts > 1)


def _protocol(b: Benchmark) -> str:
    mirror = "logits averaged over each image and its mirror" if b.features.mirror else "no mirror averaging"
    return f"{b.validation} labelled validation images a class, besides the training set; {mirror}"


class Context:
    def __init__(self, params: Params, inputs: dict[str, Path]) -> None:
        self.params, self.inputs = params, inputs
        b = params.selected  # published values are of networks trained from scratch, so a pretrained one gets none
        self.dataset = params.benchmark if b.source == "folder" or b.pretrained.model else b.source
        published = pd.read_csv(inputs["published"], dtype=str, keep_default_na=False)
        self._published = {tuple(row[:-1]): row[-1] for row in published.itertuples(index=False)}

    def record(self, name: str, benchmark: str = "") -> pd.DataFrame:
        """A record file of this benchmark or another. One that has not been run is empty."""
        own = benchmark in ("", self.params.benchmark)
        path = self.inputs["records"] / "records" / f"{name}.csv" if own else self.inputs.get(f"{benchmark}/{name}")
        return pd.read_csv(path, dtype={"ratio": str}) if path else pd.DataFrame(columns=["ratio", "variant"])

    def rows(self, name: str, sheet: Sheet) -> pd.DataFrame:
        """The records of a sheet's rows, in its order, with their `label`, `setting` and grid `point`."""
        wanted = pd.DataFrame(
            [(ratio, row.name, row.label, row.setting, row.value) for ratio in sheet.ratios for row in sheet.rows],
            columns=["ratio", "variant", "label", "setting", "point"],
        )
        return wanted.merge(self.record(name).astype({"variant": str}))

    def paper(self, sheet: Sheet, ratio: str, variant: str, measure: str, dataset: str = "") -> str:
        table = BORROWED.get(sheet.name, sheet.name)
        return self._published.get((table, dataset or self.dataset, ratio, variant, measure), DASH)

    def caption(self, sheet: Sheet) -> str:
        """The study's own caption, then the conditions that a reader needs to compare its numbers."""
        params, study, b = self.params, sheet.study, self.params.selected
        notes = [study.caption]
        if not (sheet.rows or study.claims):
            return study.caption
        if study.table != "large" and not study.extra:
            where = f", ratio {sheet.ratios[0]}" if len(sheet.ratios) == 1 and not study.claims else ""
            notes.append(f"Ours: {params.benchmark}{where}; {_backbone(b)}; {_protocol(b)}.")
        elif study.extra:
            notes.append(
                f"Ours: {params.benchmark}, ratio {sheet.ratios[0]}; {b.validation} validation images a class."
            )
        if b.tlc and any(row.model == "tlc" for row in sheet.rows):
            r = b.tlc.recipe
            notes.append(
                f"TLC: {params.tlc.experts} {r.network} experts of width {r.width}, {r.epochs} epochs, one seed."
            )
        if (c := b.comparison).methods and any(row.model == "method" for row in sheet.rows):
            network = (
                f"{c.network or 'the published network'} of {f'width {c.width}' if c.width else 'the published width'}"
            )
            terms = [f"{network} or its expert form", f"{c.epochs or 'the published'} epochs"]
            terms += [f"batches of {c.batch_size}"] * bool(c.batch_size) + ["no augmentation policy"] * (not c.policies)
            notes.append(f"End-to-end methods: {', '.join(terms)}, one seed.")
        if study.seeds == "all" and study.needs != "tlc" and study.table != "large":
            notes.append(
                f"Mean and standard deviation over {len(b.seeds)} Stage 2 seed(s), which vary the heads' initial "
                "weights, the batch order and the views; the split and the backbone stay fixed."
            )
        if "trust" in study.measures:
            bundled = (
                "tiles of scikit-learn's two sample photographs" if b.source == "digits" else "scikit-learn's digits"
            )
            notes.append(f"Outliers: {f'the folder {params.ood}' if params.ood else bundled}.")
        if study.table and self.dataset == "cifar100" and study.table not in UNPUBLISHED:
            recipe = "ResNet-32 experts" if study.needs == "tlc" else "a ResNet-34 trained for 200 epochs"
            notes.append(f"Paper: {recipe}; other methods as it quotes them.")
        if b.source == "digits":
            notes.append("A demonstration on 8x8 digits, not the paper's data.")
        return " ".join(notes)

    def index_entry(self, sheet: Sheet, file: str) -> dict[str, str]:
        """What the page needs to show a table or figure."""
        return {"name": sheet.name, "title": sheet.study.title, "caption": self.caption(sheet), "file": file}
