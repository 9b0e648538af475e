"""The planner names each output by a key of its settings, source and inputs, and asks only for those that are missing."""

import sys

from snakemake.utils import min_version

min_version("9.0")
sys.path.insert(0, workflow.basedir)


include: "workflow/rules/common.smk"
include: "workflow/rules/stage1.smk"
include: "workflow/rules/stage2.smk"
include: "workflow/rules/measures.smk"
include: "workflow/rules/report.smk"


rule all:
    """Compute what the selected studies lack, then draw."""
    input:
        report=PLANNER.drawn("all"),
    default_target: True


rule draw:
    """Draw from the records alone, with no data, weights or network."""
    input:
        report=PLANNER.drawn("draw"),


rule stage1:
    """The backbones alone."""
    input:
        weights=lambda _: PLANNER.outputs("stage1"),


rule heads:
    """Every Stage 2 run of the selected studies."""
    input:
        heads=lambda _: PLANNER.outputs("heads"),


for study in PLANNER.studies.studies:

    rule:
        name:
            study
        input:
            report=PLANNER.drawn(study),


rule speed:
    """Time aes against plain PyTorch. It needs no data, and an idle machine."""
    log:
        "work/logs/speed.log",
    threads: CORES
    shell:
        "{sys.executable:q} -m aes speed 2>&1 | tee {log:q}"
