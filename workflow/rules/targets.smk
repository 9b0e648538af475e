STORE = planned()
BACKBONES = [job.output for job in STORE.plan.backbones]
RESULTS = [job.output for job in STORE.plan.results]


onstart:
    STORE.describe_jobs()


rule all:
    """Every selected study. With no output, this rule always runs, so results/ is never left stale."""
    input:
        BACKBONES + RESULTS,
    default_target: True
    localrule: True
    run:
        STORE.publish()


rule stage1:
    """The backbones alone."""
    input:
        BACKBONES,


for study in STORE.plan.studies.studies:

    rule:
        name:
            study
        input:
            RESULTS,
        params:
            study=study,
        localrule: True
        run:
            STORE.publish(only=params.study)
