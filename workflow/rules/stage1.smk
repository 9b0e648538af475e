rule dataset:
    """One ratio's training, validation and test sets."""
    output:
        split=WORK / "dataset/ratio{ratio}-{key}.safetensors",
    log:
        LOGS / "dataset/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK


rule outliers:
    """Images of no known class."""
    output:
        images=WORK / "outliers/{key}.safetensors",
    log:
        LOGS / "outliers/{key}.log",
    params:
        task=PLANNER.description,
    shell:
        TASK


rule backbone:
    """Stage 1. An interrupted job resumes."""
    input:
        split=made_by("dataset"),
    output:
        weights=WORK / "backbone/ratio{ratio}-seed{seed}-{key}.safetensors",
    log:
        LOGS / "backbone/ratio{ratio}-seed{seed}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK


rule features:
    """The frozen backbone's features, with augmented training views."""
    input:
        images=made_by("dataset", "outliers"),
        weights=made_by("backbone"),
    output:
        features=WORK / "features/ratio{ratio}-seed{seed}-{key}.safetensors",
    log:
        LOGS / "features/ratio{ratio}-seed{seed}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK


rule embed:
    """A pretrained model's features, in place of `backbone` and `features`. No image is extracted twice."""
    input:
        images=made_by("dataset", "outliers"),
    output:
        features=WORK / "embed/ratio{ratio}-{key}.safetensors",
    log:
        LOGS / "embed/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK


rule method:
    """End-to-end methods, such as TLC. The output lists their checkpoints. An interrupted job resumes."""
    input:
        split=made_by("dataset"),
    output:
        weights=WORK / "method/ratio{ratio}-{method}-{key}.txt",
    log:
        LOGS / "method/ratio{ratio}-{method}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK


rule predict:
    """Those methods' answers."""
    input:
        images=made_by("dataset", "outliers"),
        weights=made_by("method"),
    output:
        answers=WORK / "predict/ratio{ratio}-{key}.txt",
    log:
        LOGS / "predict/ratio{ratio}-{key}.log",
    params:
        task=PLANNER.description,
    threads: CORES
    shell:
        TASK
