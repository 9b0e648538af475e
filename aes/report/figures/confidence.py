"""Figures of confidence and uncertainty."""

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from aes.report.context import Context
from aes.report.figures.style import COLOURS, GUIDE, panels, whole_ticks


def histograms(context: Context) -> Figure:
    bins = context.of("confidence").groupby(["label", "centre"], sort=False)[["images", "right"]].mean()
    bins = bins.assign(wrong=bins["images"] - bins["right"]).reset_index()
    figure, grid = panels(bins["label"].nunique(), sharey="all")
    for axes, (label, part) in zip(grid[0], bins.groupby("label", sort=False), strict=True):
        long = part.melt("centre", ["right", "wrong"], "Prediction", "count")
        sns.histplot(
            long,
            x="centre",
            weights="count",
            hue="Prediction",
            bins=len(part),
            binrange=(0, 1),
            multiple="dodge",
            alpha=1,
            ax=axes,
        )
        axes.set(title=label, xlabel="Top probability", ylabel="Test images")
    return figure


def reliability(context: Context) -> Figure:
    records = context.of("confidence")
    bins = records.groupby(["label", (records["centre"] * 10).astype(int)], sort=False)[
        ["images", "right", "confidence"]
    ].sum()
    bins = bins[bins["images"] >= 0.01 * bins.groupby("label")["images"].transform("sum")]
    points = bins.div(bins["images"], axis=0).reset_index()
    figure, grid = panels(1, size=(6.2, 4))
    axes = grid[0, 0]
    axes.plot([0, 1], [0, 1], **GUIDE)
    sns.lineplot(
        points, x="confidence", y="right", hue="label", style="label", markers=True, dashes=False, markersize=7, ax=axes
    )
    axes.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1.02), ylim=(0, 1.02))
    sns.move_legend(axes, "center left", bbox_to_anchor=(1, 0.5), title=None, frameon=False)
    return figure


def uncertainty(context: Context) -> Figure:
    classes = context.of("uncertainty").sort_values("images", ascending=False, kind="stable")
    figure, grid = panels(2, sharex="all")
    for axes, column, title, colour in zip(
        grid[0], ("mean", "std"), ("Mean", "Standard deviation"), COLOURS, strict=False
    ):
        axes.bar(np.arange(len(classes)), classes[column], width=0.9, color=colour, linewidth=0)
        axes.set(title=title, xlabel="Class, from largest to smallest", ylabel="Joint uncertainty")
        whole_ticks(axes)
    return figure
