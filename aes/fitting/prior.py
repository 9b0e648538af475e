"""The class prior that predictions are made for."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aes.data.columns import LABELS, plain
from aes.data.listing import class_name, some
from aes.data.sheets import check_packing, read_rows
from aes.errors import AesError

Prior = str | Path | Mapping[Any, float] | Sequence[float] | np.ndarray


def prior_weights(prior: Prior, classes: Sequence[Any], counts: Tensor) -> Tensor:
    """From `balanced`, `training`, each class's share or count by name or in order, or a CSV of those."""
    if isinstance(prior, str) and prior in ("balanced", "training"):
        return torch.ones(len(counts)) if prior == "balanced" else counts.float().cpu()
    if isinstance(prior, str | Path) and Path(prior).is_file():
        classes = list(map(str, classes))
        prior = _read(Path(prior), set(classes))
    elif hasattr(prior, "items"):  # a pandas Series too, whose order is not the classes'
        prior = dict(prior.items())
    elif np.shape(prior) == (len(classes),):  # type: ignore[arg-type]
        prior = dict(zip(classes, prior, strict=True))  # type: ignore[arg-type]
    else:
        raise AesError(
            f"The prior {prior!r} should be balanced, training, or give each of the {len(classes)} classes a weight."
        )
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
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return None


def _read(file: Path, classes: set[str]) -> dict[str, float]:
    """Rows of a class and its weight, in either order. Whatever comes before the first is a heading."""

    def known(cell: str) -> bool:
        return class_name(cell) in classes

    def pair(cells: list[str], name: int) -> bool:
        return len(cells) == 2 and known(cells[name]) and _number(cells[1 - name]) is not None

    check_packing(file)
    rows = read_rows(file, lambda cells: any(pair(list(filter(None, cells)), name) for name in (0, 1)))
    rows = [(line, list(filter(None, cells))) for line, cells in rows]
    headed_second = any(plain(title) in LABELS for _, cells in rows for title in cells[1:2])  # both may be numbers
    name = max(
        (1, 0) if headed_second else (0, 1),
        key=lambda name: len({cells[name] for _, cells in rows if pair(cells, name)}),
    )
    weights: dict[str, float] = {}
    for line, cells in rows:
        weight = _number(cells[1 - name]) if len(cells) == 2 else None
        if weight is None:
            if weights or (any(map(known, cells)) and any(re.search(r"\d", cell) for cell in cells)):
                raise AesError(f"{file}, line {line} should hold a class and a plain number, such as fox,0.25.")
        elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", cells[1 - name]):
            raise AesError(
                f"{file}, line {line}: the comma in {cells[1 - name]} may mark thousands. Use 1234 or 1.234."
            )
        elif class_name(cells[name]) in weights:
            raise AesError(f"{file}, line {line} names {cells[name]!r} again. Keep one line.")
        else:
            weights[class_name(cells[name])] = weight
    return weights
