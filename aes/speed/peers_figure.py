"""results/peers.png, from results/peers.csv. Run it as `python -m aes.speed.peers_figure`."""

import pandas as pd
import seaborn as sns

from aes.report.figures.style import use_style

if __name__ == "__main__":
    use_style()
    table = pd.read_csv("results/peers.csv").rename(columns={"tool": "Tool"})
    lines = {"hue": "Tool", "style": "Tool", "markers": True, "dashes": False, "markersize": 9}
    grid = sns.relplot(
        table,
        x="core_minutes",
        y="balanced",
        col="set",
        kind="line",
        height=3,
        aspect=0.9,
        **lines,
    )
    grid.set(xscale="log", xticks=[2, 4, 8, 16, 40], xticklabels=["2", "4", "8", "16", "40"]).set_titles("{col_name}")
    for axes in grid.axes.flat:
        axes.minorticks_off()
    grid.set_axis_labels("CPU minutes", "Balanced accuracy (%)").savefig("results/peers.png", dpi=110)
