version: 1
data: digits
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [256, 256], latent: 10}
  decoder: mirror
  prior: {use: gmm, covariance: full, floor: 0.1}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain: {use: autoencoder, epochs: 10, min_steps: 2000, batch_size: 128, noise: 0.2, learning_rate: 2e-3}
  cluster:
    init: [prior, adversary]
    epochs: 4
    min_steps: 800
    batch_size: 128
    augment: [{use: mask, rate: 0.2}]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: 1, fool: 1}, learning_rate: 3e-4}
      mixture: online_em
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, decoded_centroids, code_space]
