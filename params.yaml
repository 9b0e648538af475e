# Every setting has one home: the methods' constants here, and what depends on the data under `benchmarks`.
benchmark: demo
data: ""  # a folder of images or the CIFAR archive; if empty, CIFAR is downloaded
ood: ""  # a folder of out-of-distribution images; if empty, images that ship with scikit-learn
cores: 2  # the thread budget of `dvc exp run` and `python -m aes run`
studies: [all]  # the benchmark's; or names from workflow/studies.yaml, such as [table01]
compare: true  # false trains no end-to-end comparison method, which can take hours; their records are still shown

stage2:
  heads: [los, bcl, ars]  # any of ce, ce_drw, ldam_drw, bs, kps, bcl, shike, los, ars, or a name under `plugins`
  gradients: epcg  # or pcgrad, rd_pcgrad, summed
  agreement: false  # weigh the losses as TS-MOF does (R-PLA)
  fusion: scaf  # or mean, max_logit, class_weighted
  adapter_width: 64
  momentum: 0.9

plugins: {}  # losses of your own, such as {focal: {module: focal_loss, settings: {gamma: 2}}}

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

aes_plus:  # fuses the heads of stage2.heads, Stage 1's classifier, and two heads that need no training
  shrinkage: 0.1  # of the covariance that those two whiten by
  power: 0.5  # that they raise features to
  sharpness: 25  # of the neighbours' kernel
  class_spread: 0.06  # how far a class's weights are expected to lie from its group's
  folds: 4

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

# Published recipes for CIFAR-100-LT at ratio 100, with SGD. `later` is a second stage, and `augment` adds to the
# benchmark's crop and flip. A method that is also a head takes that head's constants above. See docs/methods.md.
methods:
  ce_resnet32:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0002,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.01}
  ce_drw:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0002,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.01}
  ldam_drw:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0002,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.01}
  bs:
    recipe: {network: resnet32, width: 16, epochs: 614, batch_size: 512, lr: 0.1, weight_decay: 0.0005,
      warmup_epochs: 38, schedule: cosine}
    augment: {policy: auto, cutout: 0.5}
  kps:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 64, lr: 0.1, weight_decay: 0.0002,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
  bcl:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 256, lr: 0.15, weight_decay: 0.0005,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {policy: auto, cutout: 0.5}
  shike:
    recipe: {network: resnet32, width: 16, epochs: 180, batch_size: 128, lr: 0.15, weight_decay: 0.0005,
      warmup_epochs: 5, schedule: cosine}
    later: {epochs: 20, batch_size: 128, lr: 0.1, weight_decay: 0.0005, warmup_epochs: 5}
    augment: {policy: auto, cutout: 0.5}
  los:
    recipe: {network: resnet34, width: 64, epochs: 200, batch_size: 64, lr: 0.01, weight_decay: 0.005,
      schedule: cosine}
    later: {epochs: 20, batch_size: 64, lr: 0.0005, weight_decay: 0}
  ride:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0005,
      nesterov: true, warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.01}
    later: {epochs: 5, batch_size: 512, lr: 0.01, weight_decay: 0.0005}
    augment: {rotate: 15}
    settings: {experts: 3, scale: 30, max_margin: 0.5, diversity: 0.45, switch: 0.8, effective_beta: 0.9999,
      positive_weight: 100}
  sade:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0005,
      nesterov: true, warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {rotate: 15}
    settings: {scale: 30, reversal: 2}
  balpoe:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0005,
      nesterov: true, warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {rotate: 15}
    settings: {scale: 30, adjustments: [0, 1, 2], alpha: 0.4}
  mdcs:
    recipe: {network: resnet32, width: 16, epochs: 400, batch_size: 64, lr: 0.1, weight_decay: 0.0005,
      nesterov: true, warmup_epochs: 20, schedule: step, milestones: [200, 320, 380], drop: 0.1}
    augment: {rotate: 15, policy: auto, cutout: 0.5}
    settings: {scale: 30, adjustments: [-0.5, 1, 2.5], weight: 0.6, ramp: 0.05}
  lade:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 256, lr: 0.2, weight_decay: 0.0005,
      warmup_epochs: 5, schedule: step, milestones: [120, 160], drop: 0.01}
    settings: {weight: 0.1, penalty: 0.01}
  mislas:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0002,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    later: {epochs: 10, batch_size: 128, lr: 0.1, weight_decay: 0.0002}
    settings: {head_smoothing: 0.4, tail_smoothing: 0.1, classifier_rate: 0.2}
  lsc:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 64, lr: 0.1, weight_decay: 0.0005,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {policy: auto, cutout: 0.5}
    settings: {weight: 0.6, hard_share: 0.3}
  prl:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 128, lr: 0.1, weight_decay: 0.0005,
      nesterov: true, warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {rotate: 15}
    settings: {scale: 30, reversal: 2, worst_weight: 0.3}
  proco:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 256, lr: 0.3, weight_decay: 0.0002,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {policy: auto, cutout: 0.5}
    settings: {temperature: 0.1, weight: 1}
  concutmix:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 256, lr: 0.15, weight_decay: 0.0005,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {policy: auto}
    settings: {adjustment: 0.9, semantic_weight: 0.0784, switch: 0.5}
  featrecon:
    recipe: {network: resnet32, width: 16, epochs: 200, batch_size: 256, lr: 0.15, weight_decay: 0.0005,
      warmup_epochs: 5, schedule: step, milestones: [160, 180], drop: 0.1}
    augment: {policy: auto, cutout: 0.5}
    settings: {temperature: 0.1, weight: 0.3, shrinkage: 20}
  glmc:
    recipe: {network: resnet32, width: 64, epochs: 200, batch_size: 64, lr: 0.01, weight_decay: 0.005,
      schedule: cosine}
    settings: {balance: 0, reweighting: 1.2, consistency: 4}

benchmarks:
  demo:  # scikit-learn's 8x8 digits: a demonstration, not the paper's data
    source: digits
    ratios: [50, 10]  # ablations use the first; `natural` keeps the class sizes as they are
    seeds: [0, 1]
    whole_runs: true  # each seed has its own split and backbone; with false, only its own heads
    validation: 10  # images a class, from the start of the pool
    split: {seed: 0, order: name, largest: 110, pool: 10, image_size: 8}
    augment:
      pad: 1
      flip: false
      rotate: 0
      min_area: 1  # below 1, a random resized crop that keeps at least this share
      policy: none  # or trivial (TrivialAugment), auto (AutoAugment), colour, gentle
      cutout: 0  # the side of a grey square, as a share of the image's
    stage1:
      network: resnet9  # or resnet9plus (SiLU, mean and max pooling), resnet32 (width 16), resnet34 (width 64)
      width: 16  # unused by the network `tuned`, which goes on training pretrained.model: see docs/data.md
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
      scales: [1]  # the images' size in equal parts of the run, such as [0.75, 1]
      average: 0  # the last share of the epochs, whose weights are averaged
      precision: auto  # bfloat16 where the hardware has it; or float32, bfloat16
      processes: 1  # above 1, torchrun shares each batch among this many GPUs
      seed: 0
    objective:
      prior: 0  # times the log prior, added to the logits in training: 1 is Balanced Softmax
      mixing: 0  # the share of batches that get mixup or CutMix
      mixing_balance: 0.5  # a partner from a class of n images is drawn with weight n^-0.5
      mixing_until: 0.95
    experts: 1  # independent backbones, which aes_plus fuses
    checkpoint: ""  # a backbone of your own, in place of Stage 1
    pretrained: {model: "", weights: "", size: 0}  # or a timm model; a local file of it; pixels, if not its own
    features: {views: 4, mirror: false}  # augmented training views; average each image with its mirror
    stage2:
      epochs: 10
      batch_size: 32
      projector: [64, 32]  # BCL's hidden and output widths
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}
      shared_blocks: 0  # the backbone's last blocks that learn with the adapter, at its rate
    tlc:
      ratios: [50]  # those of the benchmark's ratios at which TLC is trained
      settings: {fusion_temperature: 0.1, threshold: 0.52, diversity_weight: 0.01, kl_weight: 0.5, shared_blocks: 1}
      augment: {pad: 1, flip: false, rotate: 0}
      recipe: {network: resnet9, width: 16, epochs: 15, batch_size: 32, lr: 0.03, momentum: 0.9, nesterov: true,
        weight_decay: 0.005, muon_lr: 0, muon_decay: 0, warmup_epochs: 1, schedule: cosine,
        milestones: [], drop: 0.1, precision: auto, seed: 0}
    comparison:  # 0 or "" keeps each method's published value
      methods: [all]  # or names under `methods`
      published: []  # those that are also trained with their whole published recipe
      ratios: [50]
      runs: 1  # of the whole runs
      like_stage1: false  # true gives all, and TLC, the network, optimiser and epochs of stage1
      rates: {}  # a factor on a method's learning rates, such as {glmc: 2}
      settings: {}  # in place of a method's published ones, such as {glmc: {reweighting: 1}}
      strengths: [-1, -0.5, 0, 0.5, 1, 1.5, 2]  # of logit adjustment; a method's second score has the best on validation
      network: resnet9
      width: 8
      epochs: 12
      batch_size: 32
      policies: false  # the methods' own `augment`, which is too much for 8x8 digits
      together: 20  # methods in one job

  cifar100:  # CIFAR-100-LT, sized for two CPU cores
    source: cifar100
    studies: [standard, ingredients, accuracy_time, blocks, blocks_rates]
    recorded_ood: cifar10-test  # the outliers of its records, shown while `ood` is empty; new rows need that folder
    recorded_ood_digest: ca2f3ed0eddcd1c0  # a folder that has it counts as that one
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    whole_runs: true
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
    comparison: {methods: [all], published: [ldam_drw], ratios: [100], like_stage1: true, policies: false,
      settings: {glmc: {reweighting: 0.8}},  # docs/methods.md says why
      strengths: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5]}

  cifar100-best:  # aes_plus from scratch: minutes on a GPU, hours on two CPU cores
    source: cifar100
    studies: [fusion, experts, single]
    ratios: [100, 50, 10]
    seeds: [0]
    whole_runs: true
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 20, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0, policy: trivial}
    stage1: {network: resnet9plus, width: 40, epochs: 110, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: true,
      weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 3, schedule: linear,
      scales: [0.75, 0.75, 1], average: 0, precision: auto, seed: 0}
    objective: {prior: 1, mixing: 0.5, mixing_balance: 0.5, mixing_until: 0.97}
    experts: 3
    features: {views: 2, mirror: true}
    stage2:
      epochs: 20
      batch_size: 128
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}

  cifar100-long:  # a longer, wider recipe, for a GPU; untried, so run the study `recipes` first
    source: cifar100
    studies: [fusion, single]
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    whole_runs: true
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 20, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0, policy: trivial}
    stage1: {network: resnet9plus, width: 64, epochs: 200, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: true,
      weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 3, schedule: linear,
      scales: [0.75, 0.75, 1], average: 0, precision: auto, seed: 0}
    objective: {prior: 1, mixing: 0.5, mixing_balance: 0.5, mixing_until: 0.97}
    experts: 3
    features: {views: 2, mirror: true}
    stage2:
      epochs: 20
      batch_size: 128
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}

  cifar100-pretrained:  # aes_plus on a frozen ImageNet-21k ViT-B/16; not comparable with training from scratch
    source: cifar100
    studies: [fusion]
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 20, image_size: 32}
    augment: {pad: 0, flip: false, rotate: 0}
    pretrained: {model: timm/vit_base_patch16_224.augreg_in21k, weights: "", size: 0}
    features: {views: 0, mirror: false}
    stage2:
      epochs: 20
      batch_size: 128
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}

  cifar100-tuned:  # that ViT-B/16, tuned by Stage 1, for a GPU; the study `tuned_rates` picked its rate
    source: cifar100
    studies: [fusion, tuned_rates]
    ratios: [100, 50, 10]
    seeds: [0]
    whole_runs: true
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 20, image_size: 32}
    augment: {pad: 4, flip: true, rotate: 0}
    pretrained: {model: timm/vit_base_patch16_224.augreg_in21k, weights: "", size: 0}
    stage1: {network: tuned, epochs: 5, batch_size: 64, lr: 0.00002, weight_decay: 0.01, warmup_epochs: 0.5,
      schedule: linear, tuning: {frozen: 0.35, classifier_lr: 0.002}}
    objective: {prior: 1}
    features: {views: 0, mirror: true}
    stage2:
      epochs: 20
      batch_size: 128
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, kps: 0.3, bcl: 0.03, shike: 0.03,
        los: 0.0003, ars: 0.001}

  cifar100-paper:  # the published recipes of AES and TLC, for a GPU
    source: cifar100
    studies: [standard, blocks, blocks_rates]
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
    comparison: {methods: [], published: [all], ratios: [100, 50, 10]}

  cifar10:  # CIFAR-10-LT, with the same published recipes
    source: cifar10
    ratios: [100, 50, 10]
    seeds: [0, 1, 2]
    whole_runs: true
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

  folder:  # your own class folders or label file, named by `data`
    source: folder
    ratios: [natural]
    seeds: [0, 1, 2]
    whole_runs: true
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 100, image_size: 32, stream: false}
    augment: {pad: 4, flip: true, rotate: 0}
    stage1: {network: resnet9, width: 24, epochs: 16, batch_size: 128, lr: 0.1, momentum: 0.9, nesterov: true,
      weight_decay: 0.001, muon_lr: 0.03, muon_decay: 0.15, warmup_epochs: 0.5, schedule: linear,
      milestones: [], drop: 0.1, precision: auto, seed: 0}
    checkpoint: ""
    pretrained: {model: "", weights: "", size: 0}  # for photos, name a model and set split.stream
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

  imagenet-lt:  # the standard lists, streamed from disk; for a GPU
    source: imagenet-lt
    ratios: [natural]
    seeds: [0, 1, 2]
    whole_runs: true
    validation: 20
    split: {seed: 0, order: name, largest: 1280, pool: 20, image_size: 224, centre: 0.875, stream: true}
    augment: {pad: 0, flip: true, rotate: 0, min_area: 0.08}
    stage1: {network: resnet50, width: 64, epochs: 200, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: false,
      weight_decay: 0.0005, muon_lr: 0, muon_decay: 0, warmup_epochs: 0, schedule: cosine,
      milestones: [], drop: 0.1, precision: auto, processes: 1, seed: 0}
    checkpoint: ""
    features: {views: 3, mirror: true}
    stage2:
      epochs: 20
      batch_size: 256
      projector: [2048, 1024]
      rates: {adapter: 0.001}  # a head with no rate of its own takes ce's, or else the adapter's
    tlc:
      ratios: [natural]
      settings: {fusion_temperature: 0.5, threshold: 0.42, diversity_weight: 0.05, kl_weight: 0.015, shared_blocks: 3}
      augment: {pad: 0, flip: true, rotate: 0, min_area: 0.08}
      recipe: {network: resnet50, width: 64, epochs: 100, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: true,
        weight_decay: 0.0005, muon_lr: 0, muon_decay: 0, warmup_epochs: 5, schedule: step,
        milestones: [60, 80], drop: 0.1, precision: auto, seed: 0}

  inat2018:  # the official JSON files or the standard lists, streamed from disk; for a GPU
    source: inat2018
    ratios: [natural]
    seeds: [0, 1, 2]
    whole_runs: true
    validation: 2
    split: {seed: 0, order: name, largest: 1000, pool: 2, image_size: 224, centre: 0.875, stream: true}
    augment: {pad: 0, flip: true, rotate: 0, min_area: 0.08}
    stage1: {network: resnet50, width: 64, epochs: 200, batch_size: 256, lr: 0.1, momentum: 0.9, nesterov: false,
      weight_decay: 0.0002, muon_lr: 0, muon_decay: 0, warmup_epochs: 0, schedule: cosine,
      milestones: [], drop: 0.1, precision: auto, processes: 1, seed: 0}
    checkpoint: ""
    features: {views: 3, mirror: true}
    stage2:
      epochs: 20
      batch_size: 256
      projector: [512, 128]
      rates: {adapter: 0.001}  # a head with no rate of its own takes ce's, or else the adapter's
