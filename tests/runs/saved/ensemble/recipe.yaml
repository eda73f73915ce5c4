version: 1
data: {use: array, path: ../data.npz, label: null, id: null}
clusters: 3
seed: 0
repeats: 3
precision: float32
split:
minus_one: auto
preprocess:
- {use: unit_range, per: auto}
model:
  encoder:
    use: mlp
    hidden: [8]
    latent: 3
    activation: relu
    code_activation: linear
    dropout: 0.0
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, start: graph, tries: 12, covariance: tied, floor: 0.02, em_steps: 0}
  adversary:
    use: discriminator
    hidden: [4]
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
    epochs: 10
    batch_size: 256
    min_steps: 20
    start_from:
    init: [prior, adversary]
    updates:
      autoencoder:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.001
        momentum: 0.9
        schedule: cosine
        weight_decay: 0.0
        train: [encoder, decoder]
        losses:
          reconstruction:
            use: reconstruction
            using: []
            weight: 1.0
            error: squared
            log: true
          fool:
            use: fool
            using: []
            weight: 1.0
            form: non_saturating
      mixture:
        use: online_em
        using: []
        fresh_codes: false
        rate: 0.02
      discriminator:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.001
        momentum: 0.5
        schedule: constant
        weight_decay: 0.0
        train: [adversary]
        losses:
          discriminate:
            use: discriminate
            using: []
            weight: 1.0
    augment:
    - {use: mask, rate: 0.35}
    patience:
    judge:
    starts: 1
evaluate:
- use: hungarian
  using: []
- use: ensemble
  using: []
report: false
