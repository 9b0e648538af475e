STORE = planned()
TARGETS = {name: [job.output for job in jobs] for name, jobs in STORE.plan.targets.items()}


onstart:
    STORE.describe_jobs()


rule all:
    """Every selected study. With no output, this rule always runs, so results/ is never left stale."""
    input:
        TARGETS["all"],
    default_target: True
    localrule: True
    run:
        STORE.publish()


rule stage1:
    """The backbones alone."""
    input:
        TARGETS["stage1"],


rule heads:
    """Every Stage 2 run of the selected studies."""
    input:
        TARGETS["heads"],


for study in STORE.plan.studies.studies:

    rule:
        name:
            study
        input:
            [job.output for job in STORE.plan.results],
        params:
            study=study,
        localrule: True
        run:
            STORE.publish(only=params.study)
