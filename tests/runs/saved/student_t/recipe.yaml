version: 1
data: {use: array, path: ../data.npz, label: null, id: null}
clusters: 3
seed: 0
repeats: 1
precision: mixed
split:
minus_one: auto
preprocess:
- {use: standardise, per: auto}
- {use: unit_length}
model:
  encoder:
    use: mlp
    hidden: [8]
    latent: 3
    activation: relu
    code_activation: linear
    dropout: 0.0
  decoder: {use: mirror, output: linear}
  prior: {use: student_t, start: graph, tries: 12, metric: whitened, freedom: 1.0}
assign: prior
stages:
  pretrain:
    use: autoencoder
    using: []
    epochs: 20
    batch_size: 256
    min_steps: 300
    start_from:
    optimizer: adam
    learning_rate: 0.01
    momentum: 0.9
    schedule: cosine
    weight_decay: 0.0
    noise: 0.35
    error: squared
  cluster:
    use: stage
    using: []
    epochs: 8
    batch_size: 256
    min_steps: 20
    start_from:
    init: [prior]
    updates:
      harden:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.0003
        momentum: 0.9
        schedule: cosine
        weight_decay: 0.0
        train: [encoder, prior]
        losses:
          hardening:
            use: hardening
            using: []
            weight: 1.0
            tolerance: 0.001
    augment:
    - {use: mask, rate: 0.35}
    patience:
    judge:
    starts: 1
evaluate:
- use: hungarian
  using: []
report: false
