# The default for text, in any language: its meaning and its words, refined along the neighbour graph.
#   dcluster fit reviews.csv -k 5
version: 1
clusters: auto
preprocess: [text_features, {use: pca, components: 256}, unit_length, common_scale]
distinct: true
model:
  encoder: {use: mlp, hidden: [256], latent: 128, unit_codes: true}
  prior: {use: adaptive, shapes: 0, tries: 10}
stages:
  pretrain:
    use: contrastive
    graph: {use: nearest, count: 4, components: 256}
    hops: 3
    temperature: 0.7
    epochs: 10
    min_steps: 300
    learning_rate: 3e-3
    augment: [{use: mask, rate: 0.05}]
  cluster: {init: [prior]}
# The network's codes fall into many small islands, so the topics are counted among its inputs.
evaluate: [stability, {use: separation, among: rows}]
