import os

from aes.pipeline.rules import Planner, briefly

PLANNER = Planner(workflow, config)
WORK, LOGS, MARKS = PLANNER.work, PLANNER.work / "logs", PLANNER.marks
TASK = "{sys.executable:q} -m aes.steps {params.task:q} {log:q}"

CORES = workflow.resource_settings.cores or 1
if not workflow.is_main_process:  # inside a SLURM job, Snakemake counts the whole node's cores
    CORES = min(CORES, int(os.environ.get("SLURM_CPUS_PER_TASK", CORES)))


wildcard_constraints:
    ratio=r"natural|[\d.]+",
    seed=r"\d+",
    method=r"[\w+]+",
    key="[0-9a-f]{16}",  # of the job's settings, source and inputs


def made_by(*rules):
    """The outputs of these rules that a job reads. Keys, not dates, say whether they are current."""
    return ancient(PLANNER.made_by(*rules))
