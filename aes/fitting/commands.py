"""The arguments of `aes fit`, `predict`, `evaluate`, `export` and `cache`. Imports no torch."""

from pathlib import Path

from aes.arguments import Commands, between, command

BACKBONE = "timm/vit_small_patch14_dinov2.lvd142m"
SIZES, SEEDS = (32, 1024), (0, 2**32 - 1)
MAX_ERROR, SETS = 0.05, 0.9  # that a report measures, unless others are given
DATA = "class folders, a CSV of paths and labels, a `path label` list, or embeddings in an .npz file"
COMMANDS = {
    "fit": "fit a classifier to your own images or embeddings, and report on it",
    "predict": "classify images, to CSV",
    "evaluate": "score a model on labelled data",
    "export": "write a model as one ONNX file",
}


def add_commands(commands: Commands) -> None:
    add = {name: command(commands, name, f"aes.fitting.{name}:{name}", text) for name, text in COMMANDS.items()}

    fit = add["fit"]
    fit("data", type=Path, metavar="DATA", help=DATA)
    fit("--out", type=Path, required=True, metavar="MODEL", help="the model's folder")
    fit("--val", type=Path, metavar="DATA", help="validation images, if DATA has none")
    fit("--test", type=Path, metavar="DATA", help="test images, likewise")
    fit("--backbone", default=BACKBONE, metavar="NAME", help="any timm model, or hf-hub:REPO (default: %(default)s)")
    fit("--weights", type=Path, metavar="FILE", help="the backbone's weights, in place of a download")
    fit("--size", type=between(*SIZES), metavar="PIXELS", help="default: the backbone's own, up to 224")
    fit("--mirror", action="store_true", help="also use each image's mirror, in twice the time")
    fit("--frozen", action="store_true", help="do not try tuning the backbone: the quick fit")
    fit("--minutes", type=float, metavar="N", help="the time to take (default: about four on two cores)")
    fit("--corrections", type=Path, metavar="FILE.csv", help="a review.csv with your corrections typed in")
    fit("--heads", nargs="+", metavar="LOSS", help="default: los bcl ars")
    fit("--seed", type=between(*SEEDS), default=0, help="of the folds and the training")

    for name in "predict", "evaluate", "export":
        add[name]("folder", type=Path, metavar="MODEL")
        prior = "the classes' shares in use: balanced (the default), training, or a CSV of classes and weights"
        add[name]("--prior", default="balanced", help=prior)
    add["predict"](
        "inputs",
        nargs="+",
        metavar="IMAGES",
        help="files, folders, a CSV of paths, embeddings, or - to read paths from stdin",
    )
    add["predict"]("--out", type=Path, metavar="FILE.csv", help="default: standard output")
    add["predict"]("--top-k", type=between(1, 30_000), default=1, metavar="K", help="list this many classes")
    add["evaluate"]("data", type=Path, metavar="DATA", help=DATA)
    add["evaluate"]("--out", type=Path, metavar="DIR", help="also write a report here")
    add["evaluate"]("--unknown", action="store_true", help="measure how it marks classes that it does not know")
    for name in "predict", "evaluate":
        add[name]("--max-error", type=share, metavar="SHARE", help="accept only so much that at most this is wrong")
        add[name]("--sets", type=share, metavar="SHARE", help="give sets of classes that hold the true one this often")
    add["export"]("--out", type=Path, metavar="FILE.onnx", help="default: MODEL/model.onnx")
    for name in "fit", "evaluate":
        add[name]("--group", metavar="COLUMN", help="the column of the site, patient or the like (default: group)")
        add[name]("--no-cache", dest="cache", action="store_false", help="neither read nor keep features")
        add[name]("--independent", action="store_true", help="group only what is identical, or given as a group")
    for name in "fit", "predict", "evaluate":
        add[name]("--root", type=Path, metavar="DIR", help="where a label file's paths start (default: beside it)")
    for name in "fit", "predict", "evaluate", "export":
        add[name]("--force", action="store_true", help="replace what --out names")
    cache = command(commands, "cache", "aes.fitting.cache:show_or_clear", "show or clear what `aes fit` has cached")
    cache("action", nargs="?", choices=("show", "clear"), default="show")


def share(text: str) -> float:
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
