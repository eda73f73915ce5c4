# Time series through a one-dimensional convolutional network, trained by neighbour contrast.
#   dcluster run contrastive_series --data curves.npy -k 5
# Neighbours are found by the features of default_series.yaml. The network learns to ignore small changes in timing.
version: 1
data: {use: series}
clusters: auto
preprocess: [standardise_series]
model:
  encoder: {use: series_conv, latent: 10}
  prior: {use: centroids, start: kmeans}
stages:
  pretrain:
    use: contrastive
    graph: {use: nearest, count: 5, features: [random_kernels, standardise], components: 30, whitening: 0.5}
    hops: 2
    epochs: 3
    min_steps: 400
    batch_size: 128
    learning_rate: 3e-3
    augment: [time_warp, {use: jitter, deviation: 0.05}]
  cluster: {init: [prior]}
