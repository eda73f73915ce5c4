version: 1
data: {use: array, path: ../images.npz, label: null, id: null}
clusters: 3
seed: 0
repeats: 1
precision: float32
split:
minus_one: auto
preprocess:
- {use: unit_range, per: auto}
model:
  encoder:
    use: conv
    filters: [4, 4]
    halvings: 8
    batch_norm: false
    hidden: [8]
    latent: 3
  decoder: {use: conv_mirror, output: sigmoid}
  prior: {use: gmm, start: graph, tries: 12, covariance: full, floor: 0.02, em_steps: 0}
  adversary:
    use: discriminator
    hidden: [100, 10]
assign: prior
stages:
  pretrain:
    use: stage
    using: []
    epochs: 4
    batch_size: 128
    min_steps: 200
    start_from:
    init: []
    updates:
      autoencoder:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.003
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
          neighbour_contrast:
            use: neighbour_contrast
            using: []
            weight: 1.0
            graph:
              use: nearest
              count: 3
              among: rows
              features: []
              components: 50
              whitening: 0.0
              metric: cosine
            own: 0.0
    augment:
    - {use: affine, rotation: 10.0, shear: 0.0, scale: 0.0, shift: 0.1}
    patience:
    judge:
    starts: 1
  cluster:
    use: stage
    using: []
    epochs: 2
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
          neighbour_contrast:
            use: neighbour_contrast
            using: []
            weight: 1.0
            graph:
              use: nearest
              count: 3
              among: rows
              features: []
              components: 50
              whitening: 0.0
              metric: cosine
            own: 0.0
          fool:
            use: fool
            using: []
            weight: 0.3
            form: non_saturating
      mixture:
        use: online_em
        using: []
        fresh_codes: false
        rate: 0.002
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
    - {use: affine, rotation: 10.0, shear: 0.0, scale: 0.0, shift: 0.1}
    patience:
    judge:
    starts: 1
evaluate:
- use: hungarian
  using: []
report: false
