# The default for text: TF-IDF, which needs no download.
#   dcluster fit articles.csv -k 5
version: 1
clusters: auto
preprocess: [{use: columns, only_text: true, text_size: 100}]
model:
  encoder: identity
  prior: {use: centroids, start: kmeans, metric: euclidean, tries: 20}
stages:
  cluster: {init: [prior]}
