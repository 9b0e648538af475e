"""The class prior that predictions are made for."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from aes.data.listing import class_name, some
from aes.data.sheets import read_rows
from aes.errors import AesError

Prior = str | Path | Mapping[Any, float]


def prior_weights(prior: Prior, classes: Sequence[Any], counts: Tensor) -> Tensor:
    """From `balanced`, `training`, each class's share or count, or a CSV of those."""
    if prior in ("balanced", "training"):
        return torch.ones(len(counts)) if prior == "balanced" else counts.float().cpu()
    if not isinstance(prior, Mapping):
        if not (isinstance(prior, str | Path) and Path(prior).is_file()):
            raise AesError(f"The prior {prior!r} should be balanced, training, or give each class a weight.")
        classes, prior = list(map(str, classes)), _read(Path(prior))
    if unknown := sorted(prior.keys() - set(classes), key=str):
        raise AesError(f"The prior names {some(unknown)}, which the model does not know.")
    if missing := [name for name in classes if name not in prior]:
        raise AesError(f"The prior gives no weight to {some(missing)}. Use 0 to rule a class out.")
    weights = [float(prior[name]) for name in classes]
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise AesError("The prior's weights should be finite and not negative, and not all zero.")
    return torch.tensor([weight / max(weights) for weight in weights])


def _number(cell: str) -> float | None:
    try:
        return float(cell.removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return None


def _read(file: Path) -> dict[str, float]:
    """Rows of a class and its weight. Whatever comes before the first is a heading."""
    weights: dict[str, float] = {}
    for line, cells in read_rows(file, lambda cells: len(cells) > 1 and _number(cells[1]) is not None):
        name, *rest = filter(None, cells)
        weight = _number(rest[0]) if len(rest) == 1 else None
        if weight is None and (weights or any(character.isdigit() for cell in rest for character in cell)):
            raise AesError(f"{file}, line {line} should hold a class and a plain number, such as fox,0.25.")
        if class_name(name) in weights:
            raise AesError(f"{file}, line {line} names {name!r} again. Keep one line.")
        if weight is not None:
            weights[class_name(name)] = weight
    return weights
