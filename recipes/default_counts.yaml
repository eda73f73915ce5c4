# The default for counts of genes in cells: the usual normalisation, and clusters along the neighbour graph.
#   dcluster fit cells.h5ad -k 10
version: 1
clusters: auto
preprocess: [log_counts, {use: pca, components: 30, whitening: 0.6}, unit_length]
model:
  encoder: identity
  prior: centroids
stages:
  cluster: {init: [prior]}
evaluate: [stability]
