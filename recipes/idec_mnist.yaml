# Improved DEC (Guo, Gao, Liu and Yin, 2017) on MNIST: DEC that goes on reconstructing.
#   dcluster run recipes/idec_mnist.yaml
# It departs from the paper as dec_mnist.yaml does, and takes the logarithm of the reconstruction error.
version: 1
data: mnist
clusters: 10
precision: mixed
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: student_t
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: auto}
  cluster:
    init: [prior]
    epochs: 5
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      harden: {train: [encoder, decoder, prior], losses: {reconstruction: {log: true}, hardening: 1}}
evaluate: [hungarian, decoded_centroids, code_space]
