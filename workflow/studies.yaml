# The runs behind each table and figure. docs/workflow.md explains the fields.
variants:
  ce: {label: CE (Stage 1), model: ce, metric: true}
  logit_adjusted: {label: Logit adjustment, model: logit_adjusted, metric: true}
  tlc: {label: TLC, model: tlc, metric: true}
  aes: {label: AES, metric: true, snapshots: true}
  aes_plus: {label: aes_plus, model: plus, metric: true}
  aes_plus_one: {label: "aes_plus, one validation image a class", model: plus, metric: true, set: {this.validation: 1}}
  aes_plus_single:
    {label: "aes_plus, one network and one validation image a class", model: plus, set: {this.validation: 1, this.experts: 1}}
  ts_mof:
    label: TS-MOF (reconstruction)
    metric: true
    set: &ts_mof
      {stage2.heads: [kps, bcl, los], stage2.gradients: rd_pcgrad, stage2.agreement: true, stage2.fusion: class_weighted}

  # One head on frozen features.
  head_ce: {label: CE head, metric: true, set: {stage2.heads: [ce]}}
  head_ce_drw: {label: CE-DRW head, metric: true, set: {stage2.heads: [ce_drw]}}
  head_ldam_drw: {label: LDAM-DRW head, metric: true, set: {stage2.heads: [ldam_drw]}}
  head_bs: {label: BS head, metric: true, set: {stage2.heads: [bs]}}
  head_kps: {label: KPS head, metric: true, set: {stage2.heads: [kps]}}
  head_bcl: {label: BCL head, metric: true, set: {stage2.heads: [bcl]}}
  head_shike: {label: SHIKE head, metric: true, set: {stage2.heads: [shike]}}
  head_los: {label: LOS head, metric: true, set: {stage2.heads: [los]}}
  head_ars: {label: ARS head, metric: true, set: {stage2.heads: [ars]}}

  # Labels for the end-to-end methods. In a study, `methods` stands for all those of params.yaml, and
  # `published_methods` for the same with their published recipes.
  ce_resnet32: {label: CE, model: method, metric: true}
  ce_drw: {label: CE-DRW, model: method, metric: true}
  ldam_drw: {label: LDAM-DRW, model: method, metric: true}
  bs: {label: BS, model: method, metric: true}
  kps: {label: KPS, model: method, metric: true}
  bcl: {label: BCL, model: method, metric: true}
  shike: {label: SHIKE, model: method, metric: true}
  los: {label: LOS, model: method, metric: true}
  ride: {label: RIDE, model: method, metric: true}
  sade: {label: SADE, model: method, metric: true}
  balpoe: {label: BalPoE, model: method, metric: true}
  mdcs: {label: MDCS, model: method, metric: true}
  lade: {label: LADE, model: method, metric: true}
  mislas: {label: MiSLAS, model: method, metric: true}
  prl: {label: PRL, model: method, metric: true}
  proco: {label: ProCo, model: method, metric: true}
  concutmix: {label: ConCutMix, model: method, metric: true}
  featrecon: {label: FeatRecon (approximation), model: method, metric: true}
  glmc: {label: GLMC, model: method, metric: true}
  lsc: {label: LSC (adapts to test images), model: method, adapted: true, metric: true}
  sade_adapted: {label: SADE (adapts to test images), model: method, method: sade, adapted: true, metric: true}

  # One ingredient at a time, on a short budget.
  short_ce:
    label: Cross-entropy with SGD
    model: ce
    set: &short
      this.stage1: {network: resnet9, width: 16, epochs: 14}
      this.stage1.muon_lr: 0
      this.stage1.scales: [1]
      this.stage1.average: 0
      this.objective.prior: 0
      this.objective.mixing: 0
      this.augment.policy: none
      this.features.views: 0
      this.features.mirror: false
      this.experts: 1
  short_adjusted: {label: and logit adjustment, model: logit_adjusted, set: *short}
  short_muon: {label: and Muon, model: logit_adjusted, set: &muon {<<: *short, this.stage1.muon_lr: 0.03}}
  short_resizing:
    {label: and progressive resizing, model: logit_adjusted, set: &resizing {<<: *muon, this.stage1.scales: [0.5, 0.75, 0.75, 1]}}
  short_prior: {label: and a prior-aware loss, model: logit_adjusted, set: &prior {<<: *resizing, this.objective.prior: 1}}
  short_mirror: {label: and mirror averaging, model: logit_adjusted, set: &mirror {<<: *prior, this.features.mirror: true}}
  short_fusion: {label: and aes_plus's heads and fusion, model: plus, set: *mirror}
  short_experts: {label: and a second expert, model: plus, set: {<<: *mirror, this.experts: 2}}
  short_average: {label: "Mirror row, with weight averaging", model: logit_adjusted, set: {<<: *mirror, this.stage1.average: 0.15}}
  short_policy: {label: "Mirror row, with TrivialAugment", model: logit_adjusted, set: {<<: *mirror, this.augment.policy: trivial}}
  short_mixing: {label: "Mirror row, with tail-aware mixing", model: logit_adjusted, set: {<<: *mirror, this.objective.mixing: 0.5}}

  no_scaf: {label: Without SCAF, set: {stage2.fusion: mean}}
  no_epcg: {label: Without E-PCG, set: {stage2.gradients: summed}}
  no_ars: {label: Without ARS, without: ars}
  no_margin: {label: Without the margin, set: {ars.margin: false}}
  no_temperature: {label: Without the adaptive temperature, set: {ars.adaptive_temperature: false}}
  no_ema: {label: Without the EMA, set: {ars.ema: false}}
  no_margin_or_temperature: {label: Without margin or temperature, set: {ars.margin: false, ars.adaptive_temperature: false}}
  no_entropy: {label: E-PCG without entropy, set: {epcg.entropy: false}}
  no_magnitude: {label: E-PCG without magnitude, set: {epcg.magnitude: false}}
  no_softmax: {label: E-PCG without softmax, set: {epcg.softmax: false}}
  no_momentum: {label: SCAF without momentum, set: {scaf.momentum: 0, scaf.tail_momentum: 0}}
  one_validation_image: {label: "AES, one validation image", set: {this.validation: 1}}
  five_epochs: {label: "AES, five epochs", set: {this.stage2.epochs: 5}}
  max_logit_pcgrad:
    label: Max logit with PCGrad
    set: {stage2.heads: [kps, bcl, los], stage2.gradients: pcgrad, stage2.fusion: max_logit}
  max_logit_epcg:
    label: Max logit with E-PCG
    set: {stage2.heads: [kps, bcl, los], stage2.gradients: epcg, stage2.fusion: max_logit}
  ts_mof_epcg: {label: TS-MOF with E-PCG, set: {<<: *ts_mof, stage2.gradients: epcg}}
  ts_mof_ars: {label: TS-MOF (KPS + BCL + LOS + ARS), set: {<<: *ts_mof, stage2.heads: [kps, bcl, los, ars]}}
  aes_two: {label: AES (LOS + ARS), set: {stage2.heads: [los, ars]}}
  aes_bcl: {label: AES (BCL + LOS + ARS), set: {stage2.heads: [bcl, los, ars]}}
  aes_kps: {label: AES (KPS + LOS + ARS), set: {stage2.heads: [kps, los, ars]}}
  aes_four: {label: AES (KPS + BCL + LOS + ARS), set: {stage2.heads: [kps, bcl, los, ars]}}
  aes_bcl_kps: {label: AES (LOS + BCL + KPS), set: {stage2.heads: [los, bcl, kps]}}
  ars_cosine: {label: "ARS head, s cos", set: {stage2.heads: [ars], ars.inference: cosine}}
  ars_tempered: {label: "ARS head, s cos / tau", set: {stage2.heads: [ars], ars.inference: tempered}}
  ars_linear: {label: "ARS head, linear", set: {stage2.heads: [ars], ars.inference: linear}}
  # The backbone's last block learns too. Each rule has the rate that the study `blocks_rates` picks.
  blocks_summed:
    {label: "Last block, summed", set: {this.stage2.shared_blocks: 1, stage2.gradients: summed, this.stage2.rates.adapter: 0.0001}}
  blocks_pcgrad:
    {label: "Last block, PCGrad", set: {this.stage2.shared_blocks: 1, stage2.gradients: pcgrad, this.stage2.rates.adapter: 0.0001}}
  blocks_epcg:
    {label: "Last block, E-PCG", set: {this.stage2.shared_blocks: 1, stage2.gradients: epcg, this.stage2.rates.adapter: 0.0001}}
  release:
    label: Release's settings
    snapshots: true
    set:
      stage2.heads: [los, bcl, ars]
      this.stage2.batch_size: 64
      this.stage2.rates: {adapter: 0.001, los: 0.001, bcl: 0.001, ars: 0.001}
      ars.max_margin: 0.5
      ars.inference: linear
      scaf.tail_below: 1000000  # there, every class counts as tail

studies:
  headline:
    file: headline
    title: Accuracy without test labels
    caption: AES and aes_plus beside the Stage 1 classifier and its logit adjustment.
    table: scores
    ratios: all
    variants: [ce, logit_adjusted, aes, aes_plus, aes_plus_one]

  claims:
    file: claims
    title: The paper's claims on our runs
    caption: >-
      Differences in accuracy points, or for blindness the fall in its coefficient. The intervals cover the runs and
      the test images, and hold all together with about 95% confidence. A claim holds if its whole interval is above the bar.
    table: claims
    claims:
      - {text: AES beats TS-MOF (our reconstruction), variant: aes, than: ts_mof, ratios: all}
      - {text: AES beats LOS, variant: aes, than: head_los, ratios: all}
      - {text: AES beats cross-entropy, variant: aes, than: ce, ratios: all}
      - {text: AES beats TS-MOF on medium classes, variant: aes, than: ts_mof, on: medium}
      - {text: ARS helps, variant: aes, than: no_ars}
      - {text: E-PCG helps, variant: aes, than: no_epcg}
      - {text: SCAF helps, variant: aes, than: no_scaf}
      - {text: A fourth head helps, variant: aes_four, than: aes_bcl}
      - {text: Five epochs are enough, variant: five_epochs, than: aes, tolerance: 1}
      - {text: One validation image a class is enough, variant: one_validation_image, than: aes, tolerance: 1}
      - {text: ARS's margin helps, variant: aes, than: no_margin}
      - {text: ARS's adaptive temperature helps, variant: aes, than: no_temperature}
      - {text: ARS's EMA helps, variant: aes, than: no_ema}
      - {text: E-PCG's entropy helps, variant: aes, than: no_entropy}
      - {text: E-PCG's magnitude factor helps, variant: aes, than: no_magnitude}
      - {text: E-PCG's softmax helps, variant: aes, than: no_softmax}
      - {text: SCAF's momentum helps, variant: aes, than: no_momentum}
      - {text: E-PCG beats PCGrad in isolation, variant: max_logit_epcg, than: max_logit_pcgrad}
      - {text: E-PCG improves TS-MOF, variant: ts_mof_epcg, than: ts_mof}
      - {text: ARS improves TS-MOF, variant: ts_mof_ars, than: ts_mof}
      - {text: KPS in place of BCL lifts the tail, variant: aes_kps, than: aes_bcl, on: tail}
      - {text: AES is less blind than TS-MOF (Eq. 22), variant: aes, than: ts_mof, on: blindness_mean}

  audit_labels:
    file: audit_labels
    title: What the test labels are worth
    caption: >-
      The same trained heads, scored in each way. Only the rows that read no test label are classifiers. The best
      head, and the head and strength to adjust, are chosen on validation. The release's settings are its rates, batch
      size, margin, linear ARS output and SCAF constants, on our losses.
    table: audit
    seeds: heads
    variants: [aes, release]
    measures: [audit]

  table01:
    file: table01_comparison
    title: "Table 1: comparison"
    caption: >-
      A "head" is that loss alone on the frozen backbone. A plain name is the end-to-end method, with a network of its
      own. Time is that of the epochs of a run's networks and heads; it moves with the host and its load.
    table: comparison
    ratios: all
    variants: [ce, logit_adjusted, head_ce, head_ce_drw, head_ldam_drw, head_bs, head_kps, head_bcl, head_shike, head_los,
      head_ars, methods, tlc, ts_mof, aes, aes_plus, aes_plus_one]

  table02:
    file: table02_large
    title: "Table 2: ImageNet-LT and iNaturalist 2018"
    caption: Read from the records of the imagenet-lt and inat2018 benchmarks, where they exist.
    table: large
    variants: [ce, ldam_drw, bs, ce_drw, ride, kps, bcl, head_los, ts_mof, featrecon, aes, aes_plus]

  table03:
    file: table03_modules
    title: "Table 3: the three modules"
    caption: Without SCAF the heads' probabilities are averaged; without E-PCG the losses are summed; without ARS that head is dropped.
    table: scores
    seeds: heads
    variants: [no_scaf, no_epcg, no_ars, aes]

  table04:
    file: table04_training_time
    title: "Table 4: training time and memory"
    caption: >-
      One run each, timed alone, with validation after every epoch. Stage 1 is the time that its epochs took. Our Stage 2
      reads cached features, and its memory is the process's peak (resident on a CPU). The paper's are on an A800.
    table: stage2_time
    needs: stage1
    ratios: all
    seeds: first
    variants: [ts_mof, aes]
    measures: [stage2_time]

  table05:
    file: table05_datasets
    title: "Table 5: data sets"
    caption: >-
      Counted from each benchmark's records. Validation is the whole pool. The paper's 50K training images for
      CIFAR-100-LT are those before subsampling.
    table: datasets
    ratios: all

  table06:
    file: table06_recent
    title: "Table 6: recent methods"
    caption: Overall accuracy. The large data sets are read from those benchmarks' records, where they exist.
    table: recent
    ratios: all
    variants: [methods, tlc, aes, aes_plus, aes_plus_one]

  table07:
    file: table07_combinations
    title: "Table 7: all 28 combinations"
    caption: LOS and ARS with one or two more heads. In the paper, the rows with CE and with CE-DRW are often identical.
    table: scores
    seeds: heads
    ratios: all
    grids:
      - of: [aes]
        setting: stage2.heads
        values:
          - [ce, los, ars]
          - [bs, los, ars]
          - [ldam_drw, los, ars]
          - [ce_drw, los, ars]
          - [kps, los, ars]
          - [bcl, los, ars]
          - [shike, los, ars]
          - [ce, bs, los, ars]
          - [ce, ldam_drw, los, ars]
          - [ce, ce_drw, los, ars]
          - [ce, kps, los, ars]
          - [ce, bcl, los, ars]
          - [ce, shike, los, ars]
          - [bs, ldam_drw, los, ars]
          - [bs, ce_drw, los, ars]
          - [bs, kps, los, ars]
          - [bs, bcl, los, ars]
          - [bs, shike, los, ars]
          - [ldam_drw, ce_drw, los, ars]
          - [ldam_drw, kps, los, ars]
          - [ldam_drw, bcl, los, ars]
          - [ldam_drw, shike, los, ars]
          - [ce_drw, kps, los, ars]
          - [ce_drw, bcl, los, ars]
          - [ce_drw, shike, los, ars]
          - [kps, bcl, los, ars]
          - [kps, shike, los, ars]
          - [bcl, shike, los, ars]

  table08:
    file: table08_ars
    title: "Table 8: the parts of ARS"
    caption: Without the EMA, ARS uses the current batch's statistics.
    table: scores
    seeds: heads
    variants: [aes, no_margin, no_temperature, no_ema, no_margin_or_temperature]

  table09:
    file: table09_epcg_scaf
    title: "Table 9: the parts of E-PCG and SCAF"
    caption: Without the softmax, the most important head alone moves the adapter.
    table: scores
    seeds: heads
    variants: [aes, no_entropy, no_magnitude, no_softmax, no_momentum]

  table10:
    file: table10_validation_size
    title: "Table 10: validation images a class"
    caption: The same trained heads, with SCAF fitted on the first images of each class's pool.
    table: scores
    seeds: heads
    grids:
      - {of: [aes], setting: this.validation, values: [100, 50, 20, 10, 3, 1]}

  table11:
    file: table11_momentum
    title: "Table 11: momentum and validation size"
    caption: The same trained heads, with and without the momentum of Eq. 19.
    table: scores
    seeds: heads
    grids:
      - {of: [aes, no_momentum], setting: this.validation, values: [100, 10, 1]}

  table12:
    file: table12_gradients
    title: "Table 12: gradient size, class frequency and difficulty"
    caption: >-
      Spearman correlations over classes, and the blindness coefficient of Eq. 22 (lower is less blind). G is the norm
      of a sample's gradient on the adapter's output bias, merged as in the last epoch, and summed or averaged by
      class. Difficulty is one minus validation accuracy. The paper does not say which G its coefficient uses.
    table: gradients
    seeds: heads
    variants: [head_los, head_ars, ts_mof, aes]
    measures: [gradients]

  table13:
    file: table13_prediction_time
    title: "Table 13: prediction time"
    caption: >-
      From images to probabilities, backbone included; medians of alternating runs, timed alone. The test set's time is
      scaled up from the batch.
    table: prediction_time
    needs: stage1
    seeds: first
    variants: [head_los, aes_two, aes_bcl, aes_four]
    measures: [prediction_time]

  table14:
    file: table14_gradient_rules
    title: "Table 14: gradient rules in isolation"
    caption: LOS + BCL + KPS, with neither ARS nor SCAF. Our TS-MOF fuses without labels, and uses RD-PCGrad unless stated.
    table: scores
    seeds: heads
    variants: [max_logit_pcgrad, max_logit_epcg, ts_mof, ts_mof_epcg]

  table15:
    file: table15_head_tail
    title: "Table 15: head against tail"
    caption: The paper's KPS and BCL rows repeat its Table 1; ours are heads on the frozen backbone.
    table: scores
    seeds: heads
    variants: [head_kps, head_bcl, ts_mof, ts_mof_ars, aes_kps, aes_bcl, aes_four]

  table16:
    file: table16_routing
    title: "Table 16: routing"
    caption: Test images on which the heads agree, and the head that SCAF picks for the others.
    table: routing
    seeds: heads
    variants: [aes_bcl, aes_bcl_kps]
    measures: [routing]

  figure02:
    file: figure02_groups
    title: "Figure 2: accuracy by group"
    caption: Our runs only. Points are means, and whiskers one standard deviation.
    figure: groups
    ratios: all
    variants: [ce, logit_adjusted, head_los, methods, tlc, ts_mof, aes, aes_plus]

  figure03:
    file: figure03_confidence
    title: "Figure 3: confidence"
    caption: The top probability for right and wrong test predictions, averaged over seeds.
    figure: confidence
    seeds: heads
    variants: [ts_mof, aes]
    measures: [confidence]

  figure04:
    file: figure04_gradient_cosines
    title: "Figure 4: gradient cosines"
    caption: >-
      The cosine between heads' gradients on the adapter, and the weight that each head gets there, averaged over each
      epoch. Bands are one standard deviation.
    figure: cosines
    seeds: heads
    variants: [aes]
    measures: [curves]

  figure05:
    file: figure05_class_weights
    title: "Figure 5: class weights"
    caption: SCAF's weight for each head, in the largest, the middle and the smallest class, averaged over seeds.
    figure: class_weights
    seeds: heads
    variants: [aes]
    measures: [class_weights]

  figure06:
    file: figure06_ars_sensitivity
    title: "Figure 6: sensitivity to ARS's settings"
    caption: One setting changes at a time; the dotted line is the value in use. Bands are one standard deviation.
    figure: sensitivity
    seeds: heads
    grids:
      - {of: [aes], setting: ars.max_margin, values: [0.1, 0.25, 0.4, 0.55, 0.7]}
      - {of: [aes], setting: ars.ramp_epochs, values: [5, 9, 13, 16, 19]}
      - {of: [aes], setting: ars.scale, values: [10, 20, 30, 40, 50]}
      - {of: [aes], setting: ars.temperature, values: [0.1, 0.3, 0.5, 0.75, 1]}

  figure07:
    file: figure07_epcg_sensitivity
    title: "Figure 7: sensitivity to E-PCG's temperature"
    caption: The dotted line is the value in use. Bands are one standard deviation.
    figure: sensitivity
    seeds: heads
    grids:
      - {of: [aes], setting: epcg.temperature, values: [0.1, 0.3, 0.5, 0.75, 1]}

  fusion:
    file: fusion_aes_plus
    title: aes_plus against its own heads
    caption: >-
      "Alone" is one of aes_plus's heads; its stage1 is the Stage 1 classifier, less whatever log prior its loss left in.
      The rule is the one that cross-validation chose. ECE uses the top probability in ten bins.
    table: fusion
    ratios: all
    variants: [logit_adjusted, aes, aes_plus, aes_plus_one]
    measures: [members]

  comparison:
    file: comparison_time
    title: End-to-end methods, with their training time
    caption: >-
      The same split, training loop and metrics, and the last epoch. Time is that of the training epochs; it moves
      with the host and its load. A row that adapts to test images reads no label, and its validation score is from before adapting.
    table: timed
    variants: [methods, tlc]
    measures: [training]

  published:
    file: published_recipes
    title: Published recipes, reproduced
    caption: Each method with its own network, augmentation and epochs, beside the score that the AES paper quotes for it.
    table: scores
    needs: published
    seeds: first
    variants: [published_methods]
    measures: [training]

  method_rates:
    file: tuning_methods
    title: The methods' learning rates, on validation
    caption: Class-balanced validation accuracy of one seed, by the factor on each method's learning rates.
    table: tuning
    extra: true
    seeds: first
    test: false
    grids:
      - {of: [methods, tlc], setting: "this.comparison.rates.{method}", values: [0.5, 1, 2]}

  blocks:
    file: shared_blocks
    title: Gradient rules on a backbone that still learns
    caption: LOS + BCL + ARS share the backbone's last block. AES and its sum keep the backbone frozen.
    table: scores
    extra: true
    needs: scratch
    seeds: first
    versus: blocks_epcg
    variants: [blocks_pcgrad, blocks_summed, aes, no_epcg, ce]

  blocks_rates:
    file: tuning_shared_blocks
    title: The shared block's rate, on validation
    caption: Class-balanced validation accuracy of one seed. The block and the adapter have one rate.
    table: tuning
    extra: true
    needs: scratch
    seeds: first
    test: false
    grids:
      - {of: [blocks_summed, blocks_pcgrad, blocks_epcg], setting: this.stage2.rates.adapter, values: [0.0001, 0.001]}

  single:
    file: single_network
    title: One network, on the published methods' terms
    caption: One validation image a class is the nearest that aes_plus comes to having none.
    table: scores
    extra: true
    ratios: all
    variants: [aes_plus_single]

  recipes:
    file: tuning_recipes
    title: Stage 1's width and epochs, on validation
    caption: Class-balanced validation accuracy of one logit-adjusted network.
    table: tuning
    extra: true
    needs: scratch
    ratios: all
    seeds: first
    test: false
    grids:
      - {of: [logit_adjusted], setting: this.stage1.width, values: [40, 64, 96]}
      - {of: [logit_adjusted], setting: this.stage1.epochs, values: [110, 200, 400]}

  tuned_rates:
    file: tuning_pretrained
    title: A tuned backbone's rate, on validation
    caption: Class-balanced validation accuracy of one logit-adjusted network.
    table: tuning
    extra: true
    needs: stage1
    seeds: first
    test: false
    grids:
      - {of: [logit_adjusted], setting: this.stage1.lr, values: [0.00002, 0.00005, 0.0001]}

  ingredients:
    file: ingredients
    title: One ingredient at a time
    caption: >-
      ResNet-9 of width 16 for 14 epochs, one seed. Each "and" row adds to the row above; the last three each change
      the mirror row alone. Time is Stage 1's.
    table: timed
    extra: true
    needs: scratch
    seeds: first
    variants: &ingredients [
      short_ce, short_adjusted, short_muon, short_resizing, short_prior, short_mirror, short_fusion, short_experts,
      short_average, short_policy, short_mixing]
    measures: [training]

  accuracy_time:
    file: figure_accuracy_time
    title: Accuracy against training time
    caption: The rows of the table of ingredients. Time is Stage 1's.
    figure: against_time
    extra: true
    needs: scratch
    seeds: first
    variants: *ingredients
    measures: [training]

  experts:
    file: figure_experts
    title: Accuracy against training time, by experts
    caption: Time is Stage 1's, summed over the experts.
    figure: against_time
    extra: true
    needs: stage1
    variants: [logit_adjusted]
    grids:
      - {of: [aes_plus], setting: this.experts, values: [1, 2, 3]}
    measures: [training]

  class_counts:
    file: figure_class_counts
    title: Training images by class
    caption: Dotted lines separate the head (over 100), medium (20 to 100) and tail (under 20) groups.
    figure: class_counts
    ratios: all

  training_curves:
    file: figure_training_curves
    title: Training curves
    caption: Stage 1's loss at each ratio; at the first, each Stage 2 head's loss and class-balanced validation accuracy.
    figure: training_curves
    seeds: heads
    ratios: all
    variants: [aes]
    measures: [curves]

  reliability:
    file: figure_reliability
    title: Reliability
    caption: Test accuracy against confidence, in ten bins, pooled over seeds. Bins with under 1% of the images are left out.
    figure: reliability
    seeds: heads
    variants: [ce, logit_adjusted, head_los, ts_mof, aes, aes_plus, tlc]
    measures: [confidence]

  tlc_table01:
    file: tlc_table01_settings
    title: "TLC Table 1: settings"
    caption: Read from params.yaml. cifar100-paper, cifar10 and imagenet-lt hold the supplement's values.
    table: tlc_settings

  tlc_table02:
    file: tlc_table02_cost
    title: "TLC Table 2: training cost"
    caption: >-
      Per training image: the experts engaged, forward multiply-adds (the supplement's FLOPs) and parameters that receive
      a gradient. Steps are forward and backward passes of the trained model, timed alone.
    table: engagement
    needs: tlc
    variants: [tlc]
    measures: [engagement]

  tlc_trust:
    file: tlc_trust
    title: Knowing when it is unsure
    caption: >-
      In percent. Failure prediction ranks right answers above wrong ones; tail detection finds the rarest third of the
      classes; OOD detection separates the test set from the outliers. Uncertainty is one minus the top probability,
      or TLC's joint uncertainty. ECE uses the top probability in ten bins.
    table: trust
    seeds: heads
    variants: [ce, logit_adjusted, head_ce, head_ce_drw, head_ldam_drw, head_bs, head_kps, head_bcl, head_shike, head_los,
      head_ars, ts_mof, aes, aes_plus, sade, balpoe, tlc]
    measures: [trust]

  tlc_figure01:
    file: tlc_figure01_uncertainty
    title: "TLC Figure 1: uncertainty by class"
    caption: The mean and standard deviation of TLC's joint uncertainty over each class's test images.
    figure: uncertainty
    needs: tlc
    variants: [tlc]
    measures: [uncertainty]

  tuning:
    file: tuning_validation
    title: Settings chosen on validation
    caption: >-
      Class-balanced validation accuracy of one seed; these runs are never scored on the test set. A fusion rule scores
      each half of the validation set after being fitted on the other.
    table: tuning
    seeds: first
    test: false
    grids:
      - {of: [head_ce], setting: this.stage2.rates.ce, values: &rates [0.003, 0.01, 0.03, 0.1, 0.3, 1]}
      - {of: [head_ce_drw], setting: this.stage2.rates.ce_drw, values: *rates}
      - {of: [head_ldam_drw], setting: this.stage2.rates.ldam_drw, values: *rates}
      - {of: [head_bs], setting: this.stage2.rates.bs, values: *rates}
      - {of: [head_kps], setting: this.stage2.rates.kps, values: *rates}
      - {of: [head_bcl], setting: this.stage2.rates.bcl, values: *rates}
      - {of: [head_shike], setting: this.stage2.rates.shike, values: *rates}
      - {of: [head_los], setting: this.stage2.rates.los, values: [0.0001, 0.0003, 0.0006, 0.001, 0.003]}
      - {of: [ars_cosine, ars_tempered, ars_linear], setting: this.stage2.rates.ars, values: [0.0001, 0.001, 0.01, 0.1]}
      - {of: [head_los, aes], setting: this.stage2.rates.adapter, values: [0.0001, 0.001, 0.01]}
      - {of: [aes], setting: ars.inference, values: [cosine, tempered, linear]}
      - {of: [aes], setting: scaf.temperature, values: [0.1, 0.54, 0.9]}
      - {of: [aes], setting: scaf.momentum, values: [0, 0.38, 0.94]}
