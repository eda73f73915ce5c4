# The Deep Embedding Network (Huang, Huang, Wang and Wang, 2014) on MNIST: locality and group sparsity.
#   dcluster run recipes/den_mnist.yaml
# Unlike the paper it pretrains by denoising, has five blocks and not one per cluster, and ends with a mixture.
version: 1
data: mnist
clusters: 10
precision: mixed
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: auto}
  cluster:
    init: [prior]
    epochs: 3
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      embed:
        train: [encoder, decoder]
        losses: {reconstruction: {log: true}, locality: {weight: 0.5, relative: true}, group_sparsity: 0.001}
      mixture: online_em
  assign: {epochs: 1, min_steps: 100, updates: {mixture: online_em}}
evaluate: [hungarian, decoded_centroids, code_space]
