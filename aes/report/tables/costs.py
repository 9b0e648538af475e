"""Tables of time, memory and arithmetic."""

import pandas as pd

from aes.report.context import Context, spread

ENGAGEMENT = {"off": "Off", "run": "On, over the whole run", "last": "On, trained model"}
SCALED = " (scaled from a few steps)"  # as aes 0.3 timed Stage 1


def stage2_time(context: Context) -> pd.DataFrame:
    columns = {"stage1_seconds": ("Stage 1 (s)", 0), "seconds": ("Stage 2 (s)", 1), "peak_mib": ("memory (MiB)", 0)}
    return pd.DataFrame(
        {"Ratio": run["ratio"], "Method": run["label"], "Device": run["device"]}
        | {
            f"Our {title}": spread([run[name]], digits) + (SCALED if run.get(f"{name}_scaled") is True else "")
            for name, (title, digits) in columns.items()
        }
        | {f"Paper {title}": context.paper(run["ratio"], run["variant"], name) for name, (title, _) in columns.items()}
        for run in context.of("stage2_time").to_dict("records")
    )


def prediction_time(context: Context) -> pd.DataFrame:
    runs = context.of("prediction_time").to_dict("records")
    return pd.DataFrame(
        {
            "Method": run["label"],
            "Device": run["device"],
            f"Batch of {run['images']} (s)": f"{run['seconds']:.3f}",
            "Test set (s)": f"{run['test_seconds']:.2f}",
            "Against one head": f"{run['seconds'] / runs[0]['seconds']:.2f}",
            "Paper batch (s)": context.paper(run["ratio"], run["variant"], "seconds"),
            "Paper test set (s)": context.paper(run["ratio"], run["variant"], "test_seconds"),
        }
        for run in runs
    )


def engagement(context: Context) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Engagement": ENGAGEMENT[run["engagement"]],
            "Experts": f"{run['experts']:.2f}",
            "MFLOPs": f"{run['flops'] / 1e6:.2f}",
            "Parameters trained": f"{run['parameters']:.0f}",
            f"Step on {run['device']} (s)": spread([run["seconds"]], 3),
            "Paper MFLOPs": context.paper(run["ratio"], "tlc", f"{run['engagement']}.megaflops"),
            "Paper parameters": context.paper(run["ratio"], "tlc", f"{run['engagement']}.parameters"),
        }
        for run in context.of("engagement").to_dict("records")
    )
