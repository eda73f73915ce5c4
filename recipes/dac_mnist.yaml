# Deep Adversarial Clustering (Harchaoui, Mattei and Bouveyron, 2017) on all 70,000 MNIST digits.
#   dcluster run recipes/dac_mnist.yaml
# The networks and the three objectives are the paper's. It gives no rates, epochs or start, so those are ours,
# as are the masking noise and the logarithm. docs/methods.md has the reasons, and the paper's own updates.
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: 0.35}
  cluster:
    init: [prior, adversary]
    epochs: 10
    min_steps: 500
    augment: [{use: mask, rate: 0.35}]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: {log: true}, fool: 1}}
      mixture: online_em
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, decoded_centroids, code_space]
