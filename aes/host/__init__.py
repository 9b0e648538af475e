"""Running the workflow on a host that has no Snakemake or DVC, and bringing its records home."""
