# The default for a table of numbers, categories, dates and text.
#   dcluster fit customers.csv -k 5
version: 1
clusters: auto
preprocess: [columns]
model:
  encoder: identity
  prior: {use: centroids, start: kmeans, metric: euclidean, tries: 20}
stages:
  cluster: {init: [prior]}
