# DAC on MNIST, with its autoencoder started from a stack of RBMs instead of random weights.
#   dcluster run recipes/dac_rbm_mnist.yaml
# After the stage `rbms` it pretrains a denoising autoencoder, and then has only the paper's three objectives.
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  rbms: {use: rbm_stack, epochs: 3, min_steps: 500}
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: auto}
  cluster:
    init: [prior, adversary]
    epochs: 10
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: {log: true}, fool: 1}}
      mixture: online_em
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, decoded_centroids, code_space, filters]
