"""Outputs are named by a key of their settings, source and inputs, so one that exists is up to date."""

import sys

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)


include: "workflow/rules/common.smk"


if REQUESTED != ["speed"]:

    include: "workflow/rules/targets.smk"
    include: "workflow/rules/stage1.smk"
    include: "workflow/rules/stage2.smk"
    include: "workflow/rules/analysis.smk"
    include: "workflow/rules/report.smk"


rule speed:
    """Time aes against plain PyTorch. It needs no data, and an idle machine."""
    log:
        "work/logs/speed.log",
    threads: workflow.cores
    shell:
        "{sys.executable:q} -m aes speed 2>&1 | tee {log:q}"
