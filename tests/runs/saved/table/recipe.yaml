version: 1
data: {use: table, path: ../table.csv, label: group, id: null, separator: null, header: null, decimal: null, 
    day_first: null, sheet: null}
clusters: 3
seed: 0
repeats: 1
precision: float32
split:
minus_one: auto
preprocess:
- use: columns
  treat: {}
  weights: {}
  only_text: false
  category_weight: 0.5
  text_size: 20
- {use: pca, components: 300}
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
report: false
