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
- {use: upright}
- {use: edges, cells: 7, directions: 8}
model:
  encoder: {use: identity}
  prior: {use: centroids, start: graph, tries: 12, metric: euclidean, softness: 1.0}
assign: prior
stages:
  cluster:
    use: stage
    using: []
    epochs: 10
    batch_size: 256
    min_steps: 0
    start_from:
    init: [prior]
    updates: {}
    augment: []
    patience:
    judge:
    starts: 1
evaluate:
- use: hungarian
  using: []
report: false
