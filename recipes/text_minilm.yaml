# Text by its meaning and not its words: the embeddings of MiniLM.
#   dcluster run text_minilm --data reviews.csv -k 5
version: 1
clusters: auto
preprocess: [sentence_embedding]
model:
  encoder: identity
  prior: {use: adaptive, shapes: 0}
stages:
  cluster: {init: [prior]}
evaluate: [stability]
