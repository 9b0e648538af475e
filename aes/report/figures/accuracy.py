"""Figures of test accuracy."""

import seaborn as sns
from matplotlib.figure import Figure

from aes.data.groups import GROUPS
from aes.report.context import Context
from aes.report.figures.style import COLOURS, GUIDE, explain_absence, panels

MEASURES = [*GROUPS, "all"]


def groups(context: Context) -> Figure:
    scores = context.of("scores").melt(["ratio", "label"], MEASURES, "group", "accuracy").dropna()
    methods = list(scores["label"].unique())
    ratios = list(scores["ratio"].unique())
    figure, grid = panels(len(ratios), size=(max(3.2, 8 / len(ratios)), 1.3 + 0.24 * len(methods)), sharey="all")
    for axes, ratio in zip(grid[0], ratios, strict=True):
        sns.pointplot(
            scores[scores["ratio"] == ratio],
            x="accuracy",
            y="label",
            hue="group",
            order=methods,
            hue_order=MEASURES,
            palette=[*COLOURS[:3], "black"],
            markers=["^", "s", "v", "o"],
            linestyle="none",
            markersize=4,
            errorbar="sd",
            ax=axes,
        )
        axes.set(title=f"Ratio {ratio}", xlabel="Test accuracy (%)", ylabel="")
        axes.grid(True)
        axes.get_legend().remove()
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def against_time(context: Context) -> Figure:
    """Rows of equal time share a vertical line, so each point is numbered, and named in the legend."""
    accuracy = context.of("scores").groupby("variant")["all"].mean()
    times = context.of("training").query("variant in @accuracy.index")
    figure, grid = panels(1, size=(7.5, max(3.6, 0.2 * len(context.rows))))
    axes = grid[0, 0]
    if times.empty:
        explain_absence(axes, "No training time is recorded")
        return figure
    names = {row.name: row.label + (f", {row.setting} {row.value}" if row.setting else "") for row in context.rows}
    for number, row in enumerate(times.drop_duplicates("variant").to_dict("records"), 1):
        point = row["seconds"] / 60, accuracy[row["variant"]]
        axes.plot(*point, "o", color=COLOURS[0], markersize=4, label=f"{number}  {names[row['variant']]}")
        axes.annotate(
            str(number),
            point,
            (5 if number % 2 else -5, 0),
            textcoords="offset points",
            ha="left" if number % 2 else "right",
            va="center",
        )
    axes.set(
        xlabel=f"Training time (min, {' or '.join(times['device'].unique())})",
        ylabel="Test accuracy (%)",
        xlim=(0, None),
    )
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=0, markerscale=0)
    return figure


def sensitivity(context: Context) -> Figure:
    scores = context.of("scores").astype({"point": float})
    settings = list(scores["setting"].unique())
    figure, grid = panels(len(MEASURES), len(settings), size=(2.7, 2.2), sharey="col")
    for line, setting in zip(grid, settings, strict=True):
        part = scores[scores["setting"] == setting]
        for axes, measure, colour in zip(line, MEASURES, COLOURS, strict=False):
            if part[measure].isna().all():
                explain_absence(axes, f"No {measure} class")
                continue
            sns.lineplot(part, x="point", y=measure, errorbar="sd", marker="o", color=colour, ax=axes)
            for row in context.rows:
                if row.in_use and row.setting == setting:
                    axes.axvline(row.value, **GUIDE)
            axes.set(xlabel=setting, ylabel=f"{measure.capitalize()} (%)")
            axes.yaxis.label.set_visible(True)
            axes.ticklabel_format(axis="y", useOffset=False)
    return figure
