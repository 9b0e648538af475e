# Snakemake looks for this file beside the Snakefile.
rerun-triggers: [mtime]  # inputs are all ancient(), so only a missing output starts a job
ignore-incomplete: true  # outputs appear atomically; an old marker must not retrain a finished backbone
nolock: true  # a file lock that dies with its process takes this one's place
drop-metadata: true
force-use-threads: true  # `run:` blocks stay in this process
scheduler: greedy
