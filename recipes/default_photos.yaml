# The default for photographs: the features of DINOv2, and clusters along their neighbour graph.
#   dcluster fit photos/ -k 5
version: 1
data: {use: images, size: 224}
clusters: auto
preprocess: [dinov2, {use: pca, components: 128}, unit_length]
model:
  encoder: identity
  prior: centroids
stages:
  cluster: {init: [prior]}
evaluate: [stability]
