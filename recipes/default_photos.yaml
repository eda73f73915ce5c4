# The default for photographs: the features of DINOv2. It needs the extra `backbones`.
#   dcluster fit photos/ -k 5
version: 1
data: {use: images, size: 224}
clusters: auto
preprocess: [dinov2]
model:
  encoder: identity
  prior: adaptive
stages:
  cluster: {init: [prior]}
