"""The one style of every figure."""

from io import BytesIO

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#555555", "#F0E442"]
GUIDE = {"color": "0.45", "linestyle": ":", "linewidth": 1.2}


def use_style() -> None:
    sns.set_theme("paper", "whitegrid", COLOURS, "DejaVu Sans", rc={"pdf.fonttype": 42, "grid.color": "0.92"})


def panels(
    columns: int, rows: int = 1, size: tuple[float, float] = (3.6, 2.9), **shared: str
) -> tuple[Figure, np.ndarray]:
    """A figure and its axes, [rows, columns]."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)  # type: ignore[call-overload]


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))


def explain_absence(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def not_run() -> Figure:
    figure, grid = panels(1)
    explain_absence(grid[0, 0], "Not run with these settings")
    return figure


def files(figure: Figure) -> dict[str, bytes]:
    """By their endings."""
    png, pdf = BytesIO(), BytesIO()
    figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
    figure.set_layout_engine("none")  # already laid out
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
