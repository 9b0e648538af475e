benchmark: cifar100-paper
stage2:
  heads: [los, bcl, ars]
  gradients: epcg
  agreement: false
  fusion: scaf
  adapter_width: 64
  momentum: 0.9
plugins: {}
ars: {max_margin: 0.4, margin_difficulty: 0.9, margin_scarcity: 0.5, scale: 30.0,
  temperature: 0.1, ramp_epochs: 16, accuracy_momentum: 0.9, count_momentum: 
    0.99, effective_beta: 0.9999, difficulty_weight: 1.0, rarity_cap: 3.0, 
    focal_base: 2.0, focal_difficulty: 2.0, smoothing: 0.06, negative_weight: 
    0.5, negatives: 3, ema: true, margin: true, adaptive_temperature: true, 
    inference: tempered}
epcg: {temperature: 0.5, entropy: true, magnitude: true, softmax: true}
scaf:
  specialist_weight: 0.9
  specialist_clip: [-0.05, 0.2]
  boost: 2.2
  tail_below: 20
  temperature: 0.9
  tail_temperature: 0.54
  momentum: 0.94
  tail_momentum: 0.38
  prior_weight: 1.05
  margin_weight: 0.55
  confidence_temperature: 0.45
aes_plus: {shrinkage: 0.1, power: 0.5, sharpness: 25.0, class_spread: 0.06, 
    folds: 4}
los: {smoothing: 0.98}
bcl: {classifier_weight: 2.0, contrastive_weight: 0.6, temperature: 0.1}
ce_drw: {switch: 0.8, effective_beta: 0.9999}
ldam_drw: {switch: 0.8, effective_beta: 0.9999, max_margin: 0.5, scale: 30.0}
kps: {switch: 0.6, max_margin: 0.2, scale: 15.0, max_scale: 50.0}
shike: {switch: 0.9, experts: 3, scale: 30.0, distillation_weight: 10.0}
logit_adjusted:
  strengths: [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5]
tlc: {experts: 3, engagement: true, scale: 30.0, max_margin: 0.5, switch: 0.8, 
    effective_beta: 0.9999}
methods:
  ce_resnet32:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.01
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {}
  ce_drw:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.01
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {}
  ldam_drw:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.01
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {}
  bs:
    recipe:
      epochs: 614
      steps: 0
      batch_size: 512
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 38.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: auto, cutout: 0.5}
    settings: {}
  kps:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 64
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {}
  bcl:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 256
      lr: 0.15
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: auto, cutout: 0.5}
    settings: {}
  shike:
    recipe:
      epochs: 180
      steps: 0
      batch_size: 128
      lr: 0.15
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
      epochs: 20
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
    augment: {rotate: 0.0, policy: auto, cutout: 0.5}
    settings: {}
  los:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 64
      lr: 0.01
      momentum: 0.9
      nesterov: false
      weight_decay: 0.005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 0.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet34
      width: 64
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
      epochs: 20
      steps: 0
      batch_size: 64
      lr: 0.0005
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 0.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {}
  ride:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: true
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.01
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
      epochs: 5
      steps: 0
      batch_size: 512
      lr: 0.01
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 0.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
    augment: {rotate: 15.0, policy: none, cutout: 0.0}
    settings: {experts: 3, scale: 30, max_margin: 0.5, diversity: 0.45, switch: 
        0.8, effective_beta: 0.9999, positive_weight: 100}
  sade:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: true
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 15.0, policy: none, cutout: 0.0}
    settings: {scale: 30, reversal: 2}
  balpoe:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: true
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 15.0, policy: none, cutout: 0.0}
    settings:
      scale: 30
      adjustments: [0.0, 1.0, 2.0]
      alpha: 0.4
  mdcs:
    recipe:
      epochs: 400
      steps: 0
      batch_size: 64
      lr: 0.1
      momentum: 0.9
      nesterov: true
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 20.0
      schedule: step
      milestones: [200.0, 320.0, 380.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 15.0, policy: auto, cutout: 0.5}
    settings:
      scale: 30
      adjustments: [-0.5, 1.0, 2.5]
      weight: 0.6
      ramp: 0.05
  lade:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 256
      lr: 0.2
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [120.0, 160.0]
      drop: 0.01
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {weight: 0.1, penalty: 0.01}
  mislas:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
      epochs: 10
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 0.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {head_smoothing: 0.4, tail_smoothing: 0.1, classifier_rate: 0.2}
  lsc:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 64
      lr: 0.1
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: auto, cutout: 0.5}
    settings: {weight: 0.6, hard_share: 0.3}
  prl:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: true
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 15.0, policy: none, cutout: 0.0}
    settings: {scale: 30, reversal: 2, worst_weight: 0.3}
  proco:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 256
      lr: 0.3
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0002
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: auto, cutout: 0.5}
    settings: {temperature: 0.1, weight: 1}
  concutmix:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 256
      lr: 0.15
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: auto, cutout: 0.0}
    settings: {adjustment: 0.9, semantic_weight: 0.0784, switch: 0.5}
  featrecon:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 256
      lr: 0.15
      momentum: 0.9
      nesterov: false
      weight_decay: 0.0005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 5.0
      schedule: step
      milestones: [160.0, 180.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 16
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: auto, cutout: 0.5}
    settings: {temperature: 0.1, weight: 0.3, shrinkage: 20}
  glmc:
    recipe:
      epochs: 200
      steps: 0
      batch_size: 64
      lr: 0.01
      momentum: 0.9
      nesterov: false
      weight_decay: 0.005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 0.0
      schedule: cosine
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet32
      width: 64
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    later:
    augment: {rotate: 0.0, policy: none, cutout: 0.0}
    settings: {balance: 0, reweighting: 1.2, consistency: 4}
benchmarks:
  cifar100-paper:
    source: cifar100
    studies: [standard, blocks, blocks_rates]
    ratios: [100.0, 50.0, 10.0]
    seeds: [0, 1, 2]
    whole_runs: false
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 100, image_size: 32, 
        stream: false, centre: 1.0}
    augment: {pad: 4, flip: true, rotate: 0.0, min_area: 1.0, max_area: 1.0, 
        policy: none, cutout: 0.0}
    stage1:
      epochs: 200
      steps: 0
      batch_size: 64
      lr: 0.01
      momentum: 0.9
      nesterov: false
      weight_decay: 0.005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 0.0
      schedule: cosine
      milestones: [60.0, 80.0]
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet34
      width: 64
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    objective: {prior: 0.0, balance: 0.0, mixing: 0.0, mixing_balance: 0.5, 
        mixing_until: 0.95}
    experts: 1
    checkpoint: ''
    pretrained: {model: '', weights: '', size: 0, precision: auto}
    features: {views: 8, mirror: true}
    stage2:
      epochs: 20
      batch_size: 64
      projector: [512, 128]
      rates: {adapter: 0.001, ce: 0.001, ce_drw: 0.001, ldam_drw: 0.001, bs: 
          0.001, kps: 0.001, bcl: 0.001, shike: 0.001, los: 0.001, ars: 0.001}
      shared_blocks: 0
    tlc:
      ratios: [100.0]
      augment: {pad: 4, flip: true, rotate: 15.0, min_area: 1.0, max_area: 1.0, 
          policy: none, cutout: 0.0}
      recipe:
        epochs: 200
        steps: 0
        batch_size: 128
        lr: 0.1
        momentum: 0.9
        nesterov: true
        weight_decay: 0.0005
        muon_lr: 0.0
        muon_decay: 0.0
        warmup_epochs: 5.0
        schedule: step
        milestones: [160.0, 180.0]
        drop: 0.01
        scales: [1.0]
        average: 0.0
        precision: auto
        processes: 1
        seed: 0
        network: resnet32
        width: 16
        tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 
            0.006}
      settings: {fusion_temperature: 0.2, threshold: 0.54, diversity_weight: 
          0.01, kl_weight: 0.015, shared_blocks: 1}
    comparison:
      methods: []
      published: [all]
      ratios: [100.0, 50.0, 10.0]
      runs: 1
      like_stage1: false
      rates: {}
      settings: {}
      strengths: []
      network: ''
      width: 0
      epochs: 0
      batch_size: 0
      policies: true
      together: 1
    recorded_ood: ''
    recorded_ood_digest: ''
inputs:
  data: {digest: official, name: cifar100}
trained:
- {commit: 11f0c6dffc13e019f33a5b94de7ca4e7a1f9bab2, dirty: unknown, device: 
    NVIDIA H100 80GB HBM3, precision: unknown, versions: unknown}
- commit: 2c659f93794dfab3132da6a192ec344f047af462
  dirty: false
  device: NVIDIA H200
  precision: bfloat16
  versions: {PIL: 12.3.0, numpy: 2.5.2, python: 3.12.3, torch: 2.11.0+cu130}
- commit: 2c659f93794dfab3132da6a192ec344f047af462
  dirty: false
  device: NVIDIA H200
  precision: float32
  versions: {PIL: 12.3.0, numpy: 2.5.2, python: 3.12.3, torch: 2.11.0+cu130}
- commit: 2c659f93794dfab3132da6a192ec344f047af462
  dirty: false
  device: NVIDIA H200
  precision: bfloat16
  versions: &id001 {PIL: 12.3.0, numpy: 2.5.2, python: 3.12.3, sklearn: 1.9.1, 
      torch: 2.11.0+cu130}
- commit: 2c659f93794dfab3132da6a192ec344f047af462
  dirty: false
  device: NVIDIA H200
  precision: float32
  versions: *id001
