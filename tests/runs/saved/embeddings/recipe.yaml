version: 1
data: {use: array, path: ../vectors.npy, label: null, id: null}
clusters: auto
seed: 0
repeats: 1
precision: float32
split:
minus_one: auto
preprocess:
- {use: pca, components: 8}
model:
  encoder: {use: identity}
  prior: {use: adaptive, shapes: 0.15, floor: 0.03, tries: 30}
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
- use: silhouette_gap
  using: []
  most: 20
report: false
