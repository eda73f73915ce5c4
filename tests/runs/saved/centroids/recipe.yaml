version: 1
data: {use: array, path: ../data.npz, label: null, id: null}
clusters: 3
seed: 0
repeats: 1
precision: mixed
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
  prior: {use: centroids, start: graph, tries: 12, metric: euclidean, softness: 1.0}
  head: {use: softmax, dropout: 0.0, smoothing: 0.0}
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
  head:
    use: stage
    using: []
    epochs: 1
    batch_size: 256
    min_steps: 20
    start_from:
    init: [prior]
    updates:
      classifier:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.03
        momentum: 0.9
        schedule: cosine
        weight_decay: 0.0
        train: [head]
        losses:
          cluster_classification:
            use: cluster_classification
            using: []
            weight: 1.0
            keep: 0.5
    augment: []
    patience:
    judge:
    starts: 1
  cluster:
    use: stage
    using: []
    epochs: 4
    batch_size: 256
    min_steps: 20
    start_from:
    init: []
    updates:
      classifier:
        use: gradient
        using: []
        fresh_codes: false
        optimizer: adam
        learning_rate: 0.001
        momentum: 0.9
        schedule: cosine
        weight_decay: 0.0
        train: [encoder, decoder, head]
        losses:
          reconstruction:
            use: reconstruction
            using: []
            weight: 1.0
            error: squared
            log: true
          cluster_classification:
            use: cluster_classification
            using: []
            weight: 0.1
            keep: 0.5
          kmeans:
            use: kmeans
            using: []
            weight: 1.0
      means:
        use: online_kmeans
        using: []
        fresh_codes: false
        count: 100000.0
        memory: 1000000000.0
    augment:
    - {use: mask, rate: 0.35}
    patience:
    judge:
    starts: 1
evaluate:
- use: hungarian
  using: []
report: false
