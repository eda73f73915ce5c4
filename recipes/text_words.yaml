# Text by its words alone: TF-IDF. It is quick, needs no download, and does well on long texts.
#   dcluster run text_words --data articles.csv -k 5
version: 1
clusters: auto
preprocess: [{use: columns, only_text: true, text_size: 100}]
model:
  encoder: identity
  prior: {use: adaptive, shapes: 0}
stages:
  cluster: {init: [prior]}
evaluate: [stability]
