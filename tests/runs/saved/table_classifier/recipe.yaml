version: 1
data: {use: table, path: ../table.csv, label: group, id: null, separator: null, header: null, decimal: null, 
    day_first: null, sheet: null}
clusters:
seed: 0
repeats: 1
precision: float32
split: {validation: 0.1, test: 0.2, own_test: true, labelled: null}
minus_one: auto
preprocess:
- use: columns
  treat: {}
  weights: {}
  only_text: false
  category_weight: 0.5
  text_size: 20
model:
  encoder:
    use: mlp
    hidden: [8]
    latent: 8
    activation: relu
    code_activation: relu
    dropout: 0.1
  head: {use: softmax, dropout: 0.0, smoothing: 0.0}
assign: head
stages:
  pretrain:
    use: rbm_stack
    using: []
    epochs: 5
    batch_size: 100
    min_steps: 200
    start_from:
    visible: gaussian
    gibbs_steps: 1
    persistent: false
    learning_rate: 0.05
    unbounded_rate: 0.002
    momentum: 0.9
    weight_decay: 0.0002
  finetune:
    use: stage
    using: []
    epochs: 20
    batch_size: 128
    min_steps: 300
    start_from:
    init: []
    updates:
      classifier:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.003
        momentum: 0.9
        schedule: cosine
        weight_decay: 0.0
        train: [encoder, head]
        losses:
          classify:
            use: classify
            using: []
            weight: 1.0
    augment: []
    patience:
    judge:
    starts: 1
evaluate:
- use: classification
  using: []
report: false
