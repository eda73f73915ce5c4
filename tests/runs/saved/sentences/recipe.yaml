version: 1
data: {use: table, path: ../texts.csv, label: group, id: null, separator: null, header: null, decimal: null, 
    day_first: null, sheet: null}
clusters: 3
seed: 0
repeats: 1
precision: float32
split:
minus_one: auto
preprocess:
- use: sentence_embedding
  model: sentence-transformers/all-MiniLM-L6-v2
  columns: []
  tokens: 256
model:
  encoder: {use: identity}
  prior: {use: adaptive, shapes: 0.0, floor: 0.03, tries: 30}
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
