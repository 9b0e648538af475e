# snakemake --profile workflow/profiles/slurm all --config benchmark=imagenet-lt data=DIR
# Sized for the large benchmarks. Add your cluster's slurm_account and slurm_partition to default-resources.
executor: slurm
jobs: 32
cores: 16  # of a job that takes every core
latency-wait: 60
default-resources: {nodes: 1, mem_mb: 8000, runtime: 60}  # minutes
set-resources:
  dataset: {mem_mb: 16000, runtime: 240}
  # For several GPUs, raise `gpu` and the recipe's `processes` alike.
  backbone: {gpu: 1, mem_mb: 64000, runtime: 2880}
  method: {gpu: 1, mem_mb: 64000, runtime: 2880}
  features: {gpu: 1, mem_mb: 48000, runtime: 480}
  embed: {gpu: 1, mem_mb: 48000, runtime: 480}
  predict: {gpu: 1, mem_mb: 16000, runtime: 480}
  stage2: {gpu: 1, mem_mb: 32000, runtime: 1440}
  calibrate: {gpu: 1, mem_mb: 32000, runtime: 240}
  fuse: {gpu: 1, mem_mb: 32000, runtime: 120}
  diagnose: {mem_mb: 48000, runtime: 1440}
  time: {gpu: 1, mem_mb: 32000, runtime: 240}
