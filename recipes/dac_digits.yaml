# Deep Adversarial Clustering on the 1,797 digits that come with scikit-learn: quick, and needs no download.
#   dcluster run dac_digits
# It has only the paper's three objectives, on a small network. For other data, use dac.yaml.
version: 1
data: digits
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [256, 256], latent: 10}
  decoder: mirror
  prior: {use: gmm, covariance: full, floor: 0.01}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain: {use: autoencoder, epochs: 10, min_steps: 2000, batch_size: 128, noise: 0.1, learning_rate: 2e-3}
  cluster:
    init: [prior, adversary]
    epochs: 5
    min_steps: 500
    batch_size: 128
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: {log: true}, fool: 0.7}, learning_rate: 3e-4}
      mixture: {use: online_em, rate: 1e-3}
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, decoded_centroids, code_space]
