# Every setting has one home: the methods' constants here, and what depends on the data under `benchmarks`.
benchmark: demo
data: ""  # a folder of images or the CIFAR archive; if empty, CIFAR is downloaded
ood: ""  # a folder of out-of-distribution images; if empty, images that ship with scikit-learn
cores: 2  # the thread budget of `dvc exp run` and `python -m aes run`
studies: [all]  # or names from workflow/studies.yaml, such as [table01]

stage2:
  heads: [los, bcl, ars]  # any of ce, ce_drw, ldam_drw, bs, kps, bcl, shike, los, ars
  gradients: epcg  # or pcgrad, rd_pcgrad, summed
  agreement: false  # weigh the losses as TS-MOF does (R-PLA)
  fusion: scaf  # or mean, max_logit, class_weighted
  adapter_width: 64
  momentum: 0.9

ars:
  max_margin: 0.4  # m_max, Eq. 5
  margin_difficulty: 0.9  # alpha_m
  margin_scarcity: 0.5  # beta_m
  scale: 30  # s
  temperature: 0.1  # tau, Eq. 6
  ramp_epochs: 16  # T_r, Eq. 4
  accuracy_momentum: 0.9  # Eq. 2
  count_momentum: 0.99  # slower, or a five-image class fades to zero between sightings
  effective_beta: 0.9999  # of the class-balanced weights
  difficulty_weight: 1  # beta, Eq. 3
  rarity_cap: 3  # gamma, Eq. 3
  focal_base: 2  # gamma_0, Eq. 8
  focal_difficulty: 2  # eta
  smoothing: 0.06  # times 1 - prior
  negative_weight: 0.5  # lambda_neg
  negatives: 3
  ema: true  # the three switches of Table 8
  margin: true
  adaptive_temperature: true
  inference: tempered  # s cos / tau_j; or cosine (s cos), linear

epcg:
  temperature: 0.5  # Eq. 14
  entropy: true  # the three switches of Table 9
  magnitude: true
  softmax: true

scaf:
  specialist_weight: 0.9  # gamma, Eq. 17
  specialist_clip: [-0.05, 0.2]
  boost: 2.2  # beta, Eq. 18
  tail_below: 20  # training images
  temperature: 0.9
  tail_temperature: 0.54
  momentum: 0.94  # Eq. 19
  tail_momentum: 0.38
  prior_weight: 1.05  # lambda, Eq. 20
  margin_weight: 0.55  # mu, Eq. 20
  confidence_temperature: 0.45

# `switch` is the share of the epochs after which a loss enters its second phase.
los: {smoothing: 0.98}
bcl: {classifier_weight: 2, contrastive_weight: 0.6, temperature: 0.1}
ce_drw: {switch: 0.8, effective_beta: 0.9999}
ldam_drw: {switch: 0.8, effective_beta: 0.9999, max_margin: 0.5, scale: 30}
kps: {switch: 0.6, max_margin: 0.2, scale: 15, max_scale: 50}
shike: {switch: 0.9, experts: 3, scale: 30, distillation_weight: 10}
logit_adjusted: {strengths: [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5]}  # one is picked on validation

tlc:
  experts: 3  # 2, 3 or 4
  engagement: true  # train an expert only on the samples that the earlier ones are unsure of
  scale: 30
  max_margin: 0.5
  switch: 0.8
  effective_beta: 0.9999

benchmarks:
  demo:  # scikit-learn's 8x8 digits: a demonstration, not the paper's data
    source: digits
    ratios: [50, 10]  # ablations use the first; `natural` keeps the class sizes as they are
    seeds: [0, 1]  # of Stage 2
    validation: 10  # images a class, from the start of the pool
    split: {seed: 0, order: name, largest: 110, pool: 10, image_size: 8}
    augment: {pad: 1, flip: false, rotate: 0}
    stage1:
      network: resnet9  # or resnet32 (width 16), resnet34 (width 64)
      width: 16
      epochs: 15
      batch_size: 32
      lr: 0.03
      momentum: 0.9
      nesterov: true
      weight_decay: 0.005
      muon_lr: 0  # above 0, Muon trains every convolution but the first
      muon_decay: 0
      warmup_epochs: 1
      schedule: cosine  # or linear, or step: times `drop` at each milestone
      milestones: []
      drop: 0.1
      precision: auto  # bfloat16 where the hardware has it; or float32, bfloat16
      seed: 0
    checkpoint: ""  # a backbone of your own, in place of Stage 1
    features: {views: 4, mirror: false}  # augmented training views; average each image with its mirror
    stage2:
      epochs: 10
      batch_size: 32
      projector: [64, 32]  # BCL's hidden and output widths
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}
    tlc:
      ratios: [50]  # those of the benchmark's ratios at which TLC is trained
      settings: {fusion_temperature: 0.1, threshold: 0.52, diversity_weight: 0.01, kl_weight: 0.5, shared_blocks: 1}
      augment: {pad: 1, flip: false, rotate: 0}
      recipe: {network: resnet9, width: 16, epochs: 15, batch_size: 32, lr: 0.03, momentum: 0.9, nesterov: true,
        weight_decay: 0.005, muon_lr: 0, muon_decay: 0, warmup_epochs: 1, schedule: cosine,
        milestones: [], drop: 0.1, precision: auto, seed: 0}

  cifar100:  # CIFAR-100-LT, sized for two CPU cores
    source: cifar100
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 100, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0}
    stage1: {network: resnet9, width: 24, epochs: 16, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
      weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 0.5, schedule: linear,
      milestones: [], drop: 0.1, precision: auto, seed: 0}
    checkpoint: ""
    features: {views: 4, mirror: true}
    stage2:
      epochs: 20
      batch_size: 128
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}
    tlc:
      ratios: [100]
      settings: {fusion_temperature: 0.2, threshold: 0.54, diversity_weight: 0.01, kl_weight: 0.015, shared_blocks: 1}
      augment: {pad: 4, flip: true, rotate: 0}
      recipe: {network: resnet9, width: 24, epochs: 15, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
        weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 0.5, schedule: linear,
        milestones: [], drop: 0.1, precision: auto, seed: 0}

  cifar100-paper:  # the published recipes of AES and TLC, for a GPU
    source: cifar100
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 100, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0}
    stage1: {network: resnet34, width: 64, epochs: 200, batch_size: 64, lr: 0.01, momentum: 0.9, nesterov: false,
      weight_decay: 0.005, muon_lr: 0, muon_decay: 0, warmup_epochs: 0, schedule: cosine,
      milestones: [60, 80], drop: 0.1, precision: auto, seed: 0}
    checkpoint: ""
    features: {views: 8, mirror: true}
    stage2:
      epochs: 20
      batch_size: 64
      projector: [512, 128]
      rates: {adapter: 0.001, ce: 0.001, ce_drw: 0.001, ldam_drw: 0.001, bs: 0.001, kps: 0.001, bcl: 0.001,
        shike: 0.001, los: 0.001, ars: 0.001}
    tlc:
      ratios: [100]
      settings: {fusion_temperature: 0.2, threshold: 0.54, diversity_weight: 0.01, kl_weight: 0.015, shared_blocks: 1}
      augment: {pad: 4, flip: true, rotate: 15}
      recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
        weight_decay: 0.0005, muon_lr: 0, muon_decay: 0, warmup_epochs: 5, schedule: step,
        milestones: [160, 180], drop: 0.01, precision: auto, seed: 0}

  cifar10:  # CIFAR-10-LT, with the same published recipes
    source: cifar10
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    validation: 20
    split: {seed: 0, order: name, largest: 5000, pool: 100, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0}
    stage1: {network: resnet34, width: 64, epochs: 200, batch_size: 64, lr: 0.01, momentum: 0.9, nesterov: false,
      weight_decay: 0.005, muon_lr: 0, muon_decay: 0, warmup_epochs: 0, schedule: cosine,
      milestones: [60, 80], drop: 0.1, precision: auto, seed: 0}
    checkpoint: ""
    features: {views: 8, mirror: true}
    stage2:
      epochs: 20
      batch_size: 64
      projector: [512, 128]
      rates: {adapter: 0.001, ce: 0.001, ce_drw: 0.001, ldam_drw: 0.001, bs: 0.001, kps: 0.001, bcl: 0.001,
        shike: 0.001, los: 0.001, ars: 0.001}
    tlc:
      ratios: [100]
      settings: {fusion_temperature: 0.1, threshold: 0.52, diversity_weight: 0.01, kl_weight: 0.015, shared_blocks: 1}
      augment: {pad: 4, flip: true, rotate: 15}
      recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
        weight_decay: 0.0005, muon_lr: 0, muon_decay: 0, warmup_epochs: 5, schedule: step,
        milestones: [160, 180], drop: 0.01, precision: auto, seed: 0}

  folder:  # your own class folders, named by `data`
    source: folder
    ratios: [natural]
    seeds: [0, 1, 2]
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 100, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0}
    stage1: {network: resnet9, width: 24, epochs: 16, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
      weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 0.5, schedule: linear,
      milestones: [], drop: 0.1, precision: auto, seed: 0}
    checkpoint: ""
    features: {views: 4, mirror: true}
    stage2:
      epochs: 20
      batch_size: 64
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}
    tlc:
      ratios: [natural]
      settings: {fusion_temperature: 0.2, threshold: 0.54, diversity_weight: 0.01, kl_weight: 0.015, shared_blocks: 1}
      augment: {pad: 4, flip: true, rotate: 0}
      recipe: {network: resnet9, width: 24, epochs: 15, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
        weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 0.5, schedule: linear,
        milestones: [], drop: 0.1, precision: auto, seed: 0}
  imagenet-lt:  # TLC's published ImageNet-LT settings; reads train/val/test class folders into memory
    source: folder
    ratios: [natural]
    seeds: [0, 1, 2]
    validation: 20
    split: {seed: 0, order: name, largest: 1280, pool: 20, image_size: 224}
    augment: {pad: 28, flip: true, rotate: 0}
    stage1: {network: resnet50, width: 64, epochs: 200, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: false,
      weight_decay: 0.0005, muon_lr: 0, muon_decay: 0, warmup_epochs: 0, schedule: cosine,
      milestones: [], drop: 0.1, precision: auto, seed: 0}
    checkpoint: ""
    features: {views: 3, mirror: true}
    stage2:
      epochs: 20
      batch_size: 256
      projector: [2048, 1024]
      rates: {adapter: 0.001}  # a head with no rate of its own takes the adapter's
    tlc:
      ratios: [natural]
      settings: {fusion_temperature: 0.5, threshold: 0.42, diversity_weight: 0.05, kl_weight: 0.015, shared_blocks: 3}
      augment: {pad: 28, flip: true, rotate: 0}
      recipe: {network: resnet50, width: 64, epochs: 100, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: true,
        weight_decay: 0.0005, muon_lr: 0, muon_decay: 0, warmup_epochs: 5, schedule: step,
        milestones: [60, 80], drop: 0.1, precision: auto, seed: 0}
