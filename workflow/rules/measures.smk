# The modules of aes/measures/. Only these jobs read test labels.
RUN = {
    "split": made_by("dataset"),
    "weights": made_by("backbone", "method"),
    "features": made_by("features", "embed"),
    "heads": made_by("stage2"),
    "answers": made_by("calibrate", "fuse", "predict"),
}


rule score:
    """Accuracy, calibration and whatever else the answers show."""
    input:
        **RUN,
    output:
        rows=WORK / "score/ratio{ratio}-{key}.txt",
    log:
        LOGS / "score/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    priority: 1
    shell:
        TASK


rule diagnose:
    """The label audit, and gradient sizes by class."""
    input:
        **RUN,
    output:
        rows=WORK / "diagnose/ratio{ratio}-{key}.txt",
    log:
        LOGS / "diagnose/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    shell:
        TASK


rule time:
    """A timing takes every core, so it runs alone."""
    input:
        **RUN,
    output:
        rows=WORK / "time/ratio{ratio}-{key}.txt",
    log:
        LOGS / "time/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK


rule record:
    """Add the rows to results/<benchmark>/runs/. Records are never outputs, so Snakemake cannot delete one."""
    input:
        rows=WORK / "{measuring}/ratio{ratio}-{key}.txt",
    output:
        recorded=touch(WORK / "{measuring}/ratio{ratio}-{key}.recorded"),
    localrule: True
    priority: 2
    run:
        PLANNER.record(wildcards.key)
