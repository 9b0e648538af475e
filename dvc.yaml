# Snakemake alone decides what runs. No result is an output of the stage, so a failed experiment deletes none.
stages:
  run:
    cmd:
      - snakemake --cores ${cores} all
      - test ! -d results/${benchmark}/artifacts || dvc add results/${benchmark}/artifacts
      - git add results/${benchmark} results/headline.json results/dvc.yaml  # so that an experiment holds its records
    always_changed: true
metrics:
  - results/headline.json
plots:
  - results/${benchmark}/plots/class_accuracy.csv:
      x: class_rank
      y: accuracy
      title: Test accuracy of aes, from the largest class to the smallest
  - results/${benchmark}/plots/stage1_loss.csv:
      x: epoch
      y: loss
      title: Stage 1 training loss
