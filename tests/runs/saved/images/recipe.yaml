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
    batch_norm: true
    hidden: [8]
    latent: 3
  prior: {use: centroids, start: graph, tries: 4, metric: whitened, softness: 10.0}
assign: prior
stages:
  pretrain:
    use: contrastive
    using: []
    epochs: 2
    batch_size: 256
    min_steps: 150
    start_from:
    optimizer: adam
    learning_rate: 0.01
    momentum: 0.9
    schedule: cosine
    weight_decay: 0.0
    graph:
      use: nearest
      count: 3
      among: rows
      features: []
      components: 50
      whitening: 0.0
      metric: cosine
    augment:
    - {use: affine, rotation: 15.0, shear: 0.25, scale: 0.15, shift: 0.07}
  cluster:
    use: stage
    using: []
    epochs: 4
    batch_size: 256
    min_steps: 20
    start_from:
    init: [prior]
    updates:
      follow:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.003
        momentum: 0.9
        schedule: cosine
        weight_decay: 0.0
        train: [encoder, prior]
        losses:
          regroup:
            use: regroup
            using: []
            weight: 1.0
            graph:
              use: nearest
              count: 7
              among: rows
              features:
              - {use: upright}
              - {use: edges, cells: 7, directions: 8}
              components: 80
              whitening: 0.5
              metric: cosine
            leniency: 0.0
    augment:
    - {use: affine, rotation: 15.0, shear: 0.25, scale: 0.15, shift: 0.07}
    patience:
    judge:
      use: graph_cut
      graph:
        use: nearest
        count: 10
        among: rows
        features: []
        components: 50
        whitening: 0.0
        metric: cosine
      tolerance: 1.5
    starts: 1
evaluate:
- use: hungarian
  using: []
report: false
