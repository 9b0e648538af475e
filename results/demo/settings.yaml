benchmark: demo
ood: ''
stage2:
  heads: [los, bcl, ars]
  gradients: epcg
  agreement: false
  fusion: scaf
  adapter_width: 64
  momentum: 0.9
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
benchmarks:
  demo:
    source: digits
    ratios: [50.0, 10.0]
    seeds: [0, 1]
    validation: 10
    split: {seed: 0, order: name, largest: 110, pool: 10, image_size: 8}
    augment: {pad: 1, flip: false, rotate: 0.0}
    stage1:
      network: resnet9
      width: 16
      epochs: 15
      batch_size: 32
      lr: 0.03
      momentum: 0.9
      nesterov: true
      weight_decay: 0.005
      muon_lr: 0.0
      muon_decay: 0.0
      warmup_epochs: 1.0
      schedule: cosine
      milestones: []
      drop: 0.1
      precision: auto
      seed: 0
    checkpoint: ''
    features: {views: 4, mirror: false}
    stage2:
      epochs: 10
      batch_size: 32
      projector: [64, 32]
      rates: {adapter: 0.0001, ce: 0.1, ce_drw: 0.1, ldam_drw: 0.03, bs: 0.03, 
          kps: 0.3, bcl: 0.03, shike: 0.03, los: 0.0003, ars: 0.001}
    tlc:
      ratios: [50.0]
      augment: {pad: 1, flip: false, rotate: 0.0}
      recipe:
        network: resnet9
        width: 16
        epochs: 15
        batch_size: 32
        lr: 0.03
        momentum: 0.9
        nesterov: true
        weight_decay: 0.005
        muon_lr: 0.0
        muon_decay: 0.0
        warmup_epochs: 1.0
        schedule: cosine
        milestones: []
        drop: 0.1
        precision: auto
        seed: 0
      settings: {fusion_temperature: 0.1, threshold: 0.52, diversity_weight: 
          0.01, kl_weight: 0.5, shared_blocks: 1}
versions: {python: 3.11.7, torch: 2.14.1, torchvision: 0.29.1, numpy: 2.4.6, 
    pandas: 3.1.2, scikit-learn: 1.9.1, matplotlib: 3.11.2, seaborn: 0.13.2, 
    safetensors: 0.8.0}
hardware: {system: Linux, processor: AMD EPYC, cores: 2}
