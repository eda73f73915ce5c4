# DAC on MNIST with a convolutional autoencoder.
#   dcluster run recipes/dac_conv_mnist.yaml
# It has the paper's three objectives. The autoencoder learns to undo small turns and shifts. It also keeps neighbours
# together: without that, the mixture's start is often a bad one.
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: conv, filters: [16, 32, 64], hidden: [256], latent: 10}
  decoder: {use: conv_mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain:
    epochs: 4
    min_steps: 2000
    batch_size: 128
    augment: [affine]
    updates:
      autoencoder:
        train: [encoder, decoder]
        losses: {reconstruction: {log: true}, neighbour_contrast: &near {graph: {use: nearest, count: 3}}}
        learning_rate: 3e-3
  cluster:
    init: [prior, adversary]
    epochs: 2
    min_steps: 500
    augment: [affine]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: {log: true}, neighbour_contrast: *near, fool: 0.3}}
      mixture: {use: online_em, rate: 2e-3}
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, decoded_centroids, code_space]
