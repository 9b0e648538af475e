# The runs that wait for a GPU, in order. docs/records.md explains `aes run --list workflow/gpu.yaml`.
runs:
  # The paper's recipe at all three ratios, with every table and the audit.
  - {benchmark: cifar100-paper, targets: [headline, audit_labels, claims]}
  - {benchmark: cifar100-paper, config: {compare: false, benchmarks.cifar100-paper.tlc.ratios: []}}

  # A longer, wider recipe from scratch: first the grid on validation, then three whole runs of the one in params.yaml.
  - {benchmark: cifar100-long, targets: [recipes]}
  - {benchmark: cifar100-long}
  - {benchmark: cifar100-best}

  # Speed against plain PyTorch, and `aes fit`.
  - {python: [-m, aes, speed, stage1, stage1_small, features, --out, "{out}"], out: speed-networks.csv}
  - {python: [-m, aes, speed, stage2_single, stage2_sweep, stage2_uncached, --out, "{out}"], out: speed-stage2.csv}
  - {python: [-m, aes.speed.peers, aes, "{data}", --out, "{out}"], out: fit.csv}

  # The tuned ViT-B/16.
  - {benchmark: cifar100-tuned, targets: [tuned_rates]}
  - {benchmark: cifar100-tuned}

  # TLC's and the other methods' published recipes, and CIFAR-10-LT.
  - {benchmark: cifar100-paper}
  - {benchmark: cifar10}

  # A learning rate for each method of Table 1, on validation.
  - {benchmark: cifar100, targets: [method_rates]}
