# These write to results/<benchmark>/. Their outputs are passing marks, so they always run and nothing is left stale.


rule tables:
    """CSV, Markdown and LaTeX, with metrics.json and the tidy files of records/."""
    input:
        records=PLANNER.records,
    output:
        drawn=temp(touch(MARKS / "{target}.tables")),
    localrule: True
    run:
        with briefly():
            PLANNER.drawing(wildcards.target).tables()


rule figures:
    """PNG and PDF."""
    input:
        tables=rules.tables.output.drawn,
    output:
        drawn=temp(touch(MARKS / "{target}.figures")),
    localrule: True
    threads: CORES  # one at a time, since matplotlib's state is shared
    run:
        PLANNER.drawing(wildcards.target).figures()


rule report:
    """One page with all of it, and the checkpoints for DVC."""
    input:
        figures=rules.figures.output.drawn,
    output:
        drawn=temp(touch(MARKS / "{target}.report")),
    localrule: True
    run:
        with briefly():
            PLANNER.drawing(wildcards.target).report()
