# The default for many columns in one unit, such as embeddings or sparse counts.
#   dcluster fit vectors.npy -k 5
version: 1
clusters: auto
preprocess: [{use: pca, components: 100}]
model:
  encoder: identity
  prior: consensus
stages:
  cluster: {init: [prior]}
evaluate: [stability]
