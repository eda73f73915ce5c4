# The default for a table of numbers, categories, dates and text.
#   dcluster fit customers.csv -k 5
version: 1
clusters: auto
preprocess: [columns, {use: pca, components: 100}]
model:
  encoder: identity
  prior: consensus
stages:
  cluster: {init: [prior]}
evaluate: [stability]
