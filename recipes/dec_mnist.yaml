# Deep Embedded Clustering (Xie, Girshick and Farhadi, 2016) on MNIST.
#   dcluster run recipes/dec_mnist.yaml
# The network and the loss are the paper's. The pretraining, the start, the whitened distances, Adam and the masked
# input are ours: docs/methods.md has the reasons.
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
    epochs: 8
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      harden: {train: [encoder, prior], losses: {hardening: 1}, learning_rate: 3e-4}
evaluate: [hungarian, code_space]
