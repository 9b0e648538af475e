"""Figures of the training data and of what happens over the epochs."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aes.report.context import Context, NotRun, head_name
from aes.report.figures.style import GUIDE, explain_absence, panels, whole_ticks


def class_counts(context: Context) -> Figure:
    if (classes := context.record("classes")).empty:
        raise NotRun
    classes["rank"] = classes.groupby("ratio")["train"].rank(method="first", ascending=False) - 1
    figure, grid = panels(1, size=(6, 3.2))
    axes = grid[0, 0]
    sns.lineplot(classes.rename(columns={"ratio": "Ratio"}), x="rank", y="train", hue="Ratio", style="Ratio", ax=axes)
    for boundary in 20, 100:
        axes.axhline(boundary, **GUIDE)
    axes.set(xlabel="Class, from largest to smallest", ylabel="Training images", yscale="log")
    whole_ticks(axes)
    return figure


def _by_epoch(axes: Axes, curves: pd.DataFrame, measure: str, title: str, ylabel: str) -> None:
    part = curves[curves["measure"] == measure]
    axes.set(title=title)
    if part.empty:
        explain_absence(axes, "Needs two heads")
        return
    part = part.assign(heads=part["heads"].map(head_name))
    sns.lineplot(part, x="epoch", y="value", hue="heads", style="heads", errorbar="sd", ax=axes)
    axes.set(xlabel="Stage 2 epoch", ylabel=ylabel)
    axes.legend(title=None)
    whole_ticks(axes)


def cosines(context: Context) -> Figure:
    records = context.of("curves")
    figure, grid = panels(2)
    _by_epoch(grid[0, 0], records, "cosine", "Agreement between heads", "Cosine")
    _by_epoch(grid[0, 1], records, "weight", "Share of the adapter's gradient", "Weight")
    grid[0, 0].axhline(0, **GUIDE)
    return figure


def curves(context: Context) -> Figure:
    records, stage1 = context.of("curves"), context.record("stage1")
    records = records[records["ratio"] == records["ratio"].iloc[0]]
    figure, grid = panels(3)
    first, loss, accuracy = grid[0]
    if stage1.empty:
        explain_absence(first, "The backbone has no history")
    else:
        sns.lineplot(
            stage1.rename(columns={"ratio": "Ratio"}), x="epoch", y="loss", hue="Ratio", style="Ratio", ax=first
        )
        first.set(title="Stage 1", xlabel="Stage 1 epoch", ylabel="Training loss")
        whole_ticks(first)
    _by_epoch(loss, records, "loss", "Stage 2", "Training loss")
    loss.set(yscale="log")
    loss.get_legend().remove()  # the next panel has the same one
    _by_epoch(accuracy, records, "head_accuracy", "Stage 2", "Validation accuracy (%)")
    return figure


def class_weights(context: Context) -> Figure:
    records = context.of("class_weights")
    if records.empty:
        figure, grid = panels(1)
        explain_absence(grid[0, 0], "This fusion has no class weights")
        return figure
    figure, grid = panels(records["class"].nunique(), sharey="all")
    for axes, (number, part) in zip(grid[0], records.groupby("class", sort=False), strict=True):
        weights = part.pivot_table("weight", "epoch", "head")
        axes.stackplot(weights.index, weights.T.to_numpy(), labels=weights.columns.map(head_name))
        axes.set(title=f"Class {number}, {part['images'].iloc[0]} images", xlabel="Stage 2 epoch")
        axes.margins(0)
        whole_ticks(axes)
    grid[0, 0].set(ylabel="Weight")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False, reverse=True)
    return figure
