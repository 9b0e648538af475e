"""Figures of test accuracy."""

import seaborn as sns
from matplotlib.figure import Figure

from aes.data.groups import GROUPS
from aes.report.context import Context
from aes.report.figures.style import COLOURS, GUIDE, explain_absence, panels
from aes.studies import Sheet

MEASURES = [*GROUPS, "all"]


def groups(context: Context, sheet: Sheet) -> Figure:
    scores = context.rows("scores", sheet).melt(["ratio", "label"], MEASURES, "group", "accuracy").dropna()
    methods = list(scores["label"].unique())
    figure, grid = panels(len(sheet.ratios), size=(max(4, 8 / len(sheet.ratios)), 3.3), sharey="all")
    for axes, ratio in zip(grid[0], sheet.ratios, strict=True):
        part = scores[scores["ratio"] == ratio]
        sns.barplot(part, x="group", y="accuracy", hue="label", hue_order=methods, errorbar="sd", saturation=1, ax=axes)
        axes.set(title=f"Ratio {ratio}", xlabel="", ylabel="Test accuracy (%)")
        axes.get_legend().remove()
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(methods), frameon=False
    )
    return figure


def sensitivity(context: Context, sheet: Sheet) -> Figure:
    scores = context.rows("scores", sheet).astype({"point": float})
    settings = list(scores["setting"].unique())
    figure, grid = panels(len(MEASURES), len(settings), size=(2.7, 2.2), sharey="col")
    for line, setting in zip(grid, settings, strict=True):
        part = scores[scores["setting"] == setting]
        for axes, measure, colour in zip(line, MEASURES, COLOURS, strict=False):
            if part[measure].isna().all():
                explain_absence(axes, f"No {measure} class")
                continue
            sns.lineplot(part, x="point", y=measure, errorbar="sd", marker="o", color=colour, ax=axes)
            for row in sheet.rows:
                if row.in_use and row.setting == setting:
                    axes.axvline(row.value, **GUIDE)
            axes.set(xlabel=setting, ylabel=f"{measure.capitalize()} (%)")
            axes.yaxis.label.set_visible(True)
            axes.ticklabel_format(axis="y", useOffset=False)
    return figure
