# Deep k-Means on the 1,797 digits that come with scikit-learn.
#   dcluster run dkm_digits
# It is the paper's pretrained variant, with dcluster's start, whitened distances and masked input.
version: 1
data: digits
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [256, 256], latent: 10}
  decoder: mirror
  prior: centroids
stages:
  pretrain: {use: autoencoder, min_steps: 2000, batch_size: 128, noise: 0.1, learning_rate: 2e-3}
  cluster:
    init: [prior]
    min_steps: 500
    batch_size: 128
    augment: [{use: mask, rate: 0.1}]
    updates:
      network: {train: [encoder, decoder, prior], losses: {reconstruction: {log: true}, soft_kmeans: 0.3}}
