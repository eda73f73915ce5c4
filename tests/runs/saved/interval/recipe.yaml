version: 1
data: {use: array, path: ../data.npz, label: null, id: null}
clusters:
seed: 0
split: {validation: 0.1, test: 0.2, own_test: true, labelled: null}
minus_one: auto
preprocess:
- {use: unit_range, per: auto}
- {use: select_features, keep: 0.5, at_least: 32}
model:
  encoder:
    use: mlp
    hidden: [24]
    latent: 16
    activation: sigmoid
    code_activation: sigmoid
    dropout: 0.05
  head: {use: interval}
assign: head
stages:
  pretrain:
    use: rbm_stack
    using: []
    epochs: 20
    batch_size: 16
    min_steps: 0
    visible: binary
    gibbs_steps: 1
    persistent: false
    learning_rate: 0.05
    unbounded_rate: 0.002
    momentum: 0.9
    weight_decay: 0.0002
  finetune:
    use: stage
    using: []
    epochs: 30
    batch_size: 16
    min_steps: 0
    init: []
    updates:
      classifier:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.02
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
    patience: 30
  cuts:
    use: stage
    using: []
    epochs: 10
    batch_size: 256
    min_steps: 0
    init: [head]
    updates: {}
    augment: []
    patience:
evaluate:
- use: classification
  using: []
