# DAC on MNIST, with its encoder pretrained by neighbour contrast and not as an autoencoder.
#   dcluster run recipes/dac_contrastive_mnist.yaml
# The decoder learns from the finished codes. The adversarial stage keeps the contrast, which holds the clusters apart.
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: conv, filters: [16, 32, 64], batch_norm: true, hidden: [128], latent: 10}
  decoder: {use: conv_mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain:
    use: contrastive
    graph: {use: nearest, count: 3}
    epochs: 3
    min_steps: 800
    learning_rate: 4e-3
    augment: [&move {use: affine, rotation: 15, shear: 0.25, scale: 0.15, shift: 0.07}]
  decode:
    epochs: 1
    min_steps: 250
    updates:
      decoder: {train: [decoder], losses: {reconstruction: 1}, learning_rate: 3e-3}
  cluster:
    init: [prior, adversary]
    epochs: 2
    min_steps: 500
    augment: [*move]
    updates:
      autoencoder:
        train: [encoder, decoder]
        losses: {reconstruction: {log: true}, neighbour_contrast: {graph: {use: nearest, count: 3}}, fool: 0.3}
      mixture: {use: online_em, rate: 2e-3}
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, decoded_centroids, code_space]
