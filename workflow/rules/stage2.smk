# Each job here writes a file for every run, and its output lists them. Steps are small, so a job a core beats threads.


rule stage2:
    """A sweep of head combinations on one backbone's features."""
    input:
        features=made_by("features", "embed"),
    output:
        heads=WORK / "stage2/ratio{ratio}-sweep-{key}.txt",
    log:
        LOGS / "stage2/ratio{ratio}-sweep-{key}.log",
    params:
        task=PLANNER.description,
    shell:
        TASK


rule calibrate:
    """SCAF, the other fusion rules and logit adjustment: fitted on validation, then applied to the test images."""
    input:
        features=made_by("features", "embed"),
        heads=made_by("stage2"),
    output:
        answers=WORK / "calibrate/ratio{ratio}-{key}.txt",
    log:
        LOGS / "calibrate/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    shell:
        TASK


rule fuse:
    """aes_plus, likewise."""
    input:
        features=made_by("features", "embed"),
        heads=made_by("stage2"),
    output:
        answers=WORK / "fuse/ratio{ratio}-{key}.txt",
    log:
        LOGS / "fuse/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    shell:
        TASK
