# Snakemake alone decides what runs. DVC records the settings, the metrics and the checkpoints.
stages:
  run:
    cmd:
      - snakemake --cores ${cores} all
      - dvc add results/${benchmark}/artifacts
    always_changed: true
    params:
      - params.yaml:
    metrics:
      - results/${benchmark}/metrics.json:
          cache: false
    plots:
      - results/${benchmark}/plots/class_accuracy.csv:
          cache: false
          x: class_rank
          y: accuracy
          title: Test accuracy of aes, from the largest class to the smallest
      - results/${benchmark}/plots/stage1_loss.csv:
          cache: false
          x: epoch
          y: loss
          title: Stage 1 training loss
