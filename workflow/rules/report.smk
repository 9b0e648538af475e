# Scores, as tidy CSV files and metrics.json.
use rule dataset as records with:
    output:
        output_of("records"),
    log:
        log_of("records"),
    threads: 1


# CSV, Markdown and LaTeX.
use rule dataset as tables with:
    output:
        output_of("tables"),
    log:
        log_of("tables"),
    threads: 1


# PNG and PDF.
use rule dataset as figures with:
    output:
        output_of("figures"),
    log:
        log_of("figures"),
    threads: 1


# One page with all of it.
use rule dataset as report with:
    output:
        output_of("report"),
    log:
        log_of("report"),
    threads: 1
