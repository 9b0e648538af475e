benchmark: cifar100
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
  cifar100:
    source: cifar100
    studies: [standard, ingredients, accuracy_time, blocks, blocks_rates]
    ratios: [100.0, 50.0, 10.0]
    seeds: [0, 1, 2]
    whole_runs: true
    validation: 20
    split: {seed: 0, order: name, largest: 500, pool: 100, image_size: 32, 
        stream: false, centre: 1.0}
    augment: {pad: 4, flip: true, rotate: 0.0, min_area: 1.0, max_area: 1.0, 
        policy: none, cutout: 0.0}
    stage1:
      epochs: 16
      steps: 0
      batch_size: 128
      lr: 0.1
      momentum: 0.9
      nesterov: true
      weight_decay: 0.001
      muon_lr: 0.03
      muon_decay: 0.15
      warmup_epochs: 0.5
      schedule: linear
      milestones: []
      drop: 0.1
      scales: [1.0]
      average: 0.0
      precision: auto
      processes: 1
      seed: 0
      network: resnet9
      width: 24
      tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 0.006}
    objective: {prior: 0.0, balance: 0.0, mixing: 0.0, mixing_balance: 0.5, 
        mixing_until: 0.95}
    experts: 1
    checkpoint: ''
    pretrained: {model: '', weights: '', size: 0, precision: auto}
    features: {views: 4, mirror: true}
    stage2:
      epochs: 20
      batch_size: 128
      projector: [128, 64]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, 
          kps: 0.3, bcl: 0.03, shike: 0.03, los: 0.0003, ars: 0.001}
      shared_blocks: 0
    tlc:
      ratios: [100.0]
      augment: {pad: 4, flip: true, rotate: 0.0, min_area: 1.0, max_area: 1.0, 
          policy: none, cutout: 0.0}
      recipe:
        epochs: 15
        steps: 0
        batch_size: 128
        lr: 0.1
        momentum: 0.9
        nesterov: true
        weight_decay: 0.001
        muon_lr: 0.03
        muon_decay: 0.15
        warmup_epochs: 0.5
        schedule: linear
        milestones: []
        drop: 0.1
        scales: [1.0]
        average: 0.0
        precision: auto
        processes: 1
        seed: 0
        network: resnet9
        width: 24
        tuning: {frozen: 0.35, first_rate: 0.15, tokens: 1.0, classifier_lr: 
            0.006}
      settings: {fusion_temperature: 0.2, threshold: 0.54, diversity_weight: 
          0.01, kl_weight: 0.015, shared_blocks: 1}
    comparison:
      methods: [all]
      published: [ldam_drw]
      ratios: [100.0]
      runs: 1
      like_stage1: true
      rates: {}
      settings:
        glmc: {reweighting: 0.8}
      strengths: [-1.0, -0.75, -0.5, -0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5,
        1.75, 2.0, 2.5]
      network: ''
      width: 0
      epochs: 0
      batch_size: 0
      policies: false
      together: 1
    recorded_ood: cifar10-test
    recorded_ood_digest: ca2f3ed0eddcd1c0
inputs:
  data: {digest: official, name: cifar100}
  ood: {digest: cifar10-test, name: cifar10-test}
trained:
- {commit: e065ff4e157298c070ecac7b2bb6ff7fa05c5fd7, dirty: unknown, device: AMD
    EPYC (Zen 3), precision: unknown, versions: unknown}
- commit: 029ac1e93bd7f0f448813d4625f6171e49c8a8fe
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: &id001 {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, torch: 
      2.14.1+cu130}
- commit: 029ac1e93bd7f0f448813d4625f6171e49c8a8fe
  dirty: false
  device: AMD EPYC
  precision: float32
  versions: *id001
- {commit: bc5ac8f527e0bd3afc14f5db34908d1d9197670e, dirty: unknown, device: AMD
    EPYC (Zen 3), precision: unknown, versions: unknown}
- {commit: bd6909753805e38b2586d6addc6a917e438e4426, dirty: unknown, device: AMD
    EPYC (Zen 3), precision: unknown, versions: unknown}
- commit: 8eb5b7e6dea02ab556de3cc6be1c9d08282a658f
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, torch: 2.14.1+cu130}
- commit: ab625df607100457438dd0d9297dedc94ac0420a
  dirty: false
  device: AMD EPYC
  precision: float32
  versions: {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, torch: 2.14.1+cu130}
- commit: 8c759bf378a124e57304c6f7479b1e9ef4a7d7be
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, torch: 2.16.0+cu132, 
      torchvision: 0.29.2+cu132}
- commit: af45f7b6f8c52a2d719325dfc50336adabbf9728
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, torch: 2.14.1+cu130}
- commit: 8c759bf378a124e57304c6f7479b1e9ef4a7d7be
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, torch: 2.16.0+cu132}
- commit: 91544f1033fd538bd6f9a9ad2d4078cebe15c2eb
  dirty: false
  device: AMD EPYC
  precision: float32
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, torch: 2.16.0+cu132}
- commit: bdc9d2d67f12bdd29668a44a607ad64cac2274dc
  dirty: false
  device: AMD EPYC
  precision: float32
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, torch: 2.16.0+cu132, 
      torchvision: 0.29.2+cu132}
- {commit: bd6909753805e38b2586d6addc6a917e438e4426, dirty: unknown, device: 
    NVIDIA H100 80GB HBM3, precision: unknown, versions: unknown}
- commit: a90df1d9e66a8c7473141b7d808d79358f9f9af4
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, torch: 2.14.1+cu130}
- commit: fe1259dd43f2ba74976750f22650cfa83ba0c979
  dirty: false
  device: AMD EPYC
  precision: float32
  versions: {PIL: 13.0.0, numpy: 2.4.6, python: 3.11.7, torch: 2.14.1+cu130}
- {commit: bc5ac8f527e0bd3afc14f5db34908d1d9197670e, dirty: unknown, device: 
    1-thread CPU, precision: unknown, versions: unknown}
- {commit: bd6909753805e38b2586d6addc6a917e438e4426, dirty: unknown, device: 
    1-thread CPU, precision: unknown, versions: unknown}
- commit: 8c759bf378a124e57304c6f7479b1e9ef4a7d7be
  dirty: true
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, torch: 2.16.0+cu132}
- commit: 8c759bf378a124e57304c6f7479b1e9ef4a7d7be
  dirty: false
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, sklearn: 1.10.0, torch: 
      2.16.0+cu132}
- commit: 8c759bf378a124e57304c6f7479b1e9ef4a7d7be
  dirty: true
  device: AMD EPYC
  precision: bfloat16
  versions: {PIL: 13.1.0, numpy: 2.6.0, python: 3.14.8, sklearn: 1.10.0, torch: 
      2.16.0+cu132}
