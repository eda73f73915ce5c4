# The default for text: TF-IDF, which needs no download.
#   dcluster fit articles.csv -k 5
version: 1
clusters: auto
preprocess: [{use: columns, only_text: true, text_size: 100}]
model:
  encoder: identity
  prior: {use: adaptive, shapes: 0}
stages:
  cluster: {init: [prior]}
