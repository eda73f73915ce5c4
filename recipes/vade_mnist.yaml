# Variational Deep Embedding (Jiang, Zheng, Tan, Tang and Zhou, 2017) on MNIST.
#   dcluster run recipes/vade_mnist.yaml
# The bound and the networks are the paper's. The full covariances, the start and the masked input are ours.
version: 1
data: mnist
clusters: 10
precision: mixed
preprocess: [unit_range]
model:
  encoder: {use: variational, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: auto}
  cluster:
    init: [prior]
    epochs: 5
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      bound: {train: [encoder, decoder, prior], losses: {variational_bound: 1}}
evaluate: [hungarian, decoded_centroids, code_space]
