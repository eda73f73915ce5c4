# Agglomerative clustering and a triplet loss in turns, in the style of JULE (Yang, Parikh and Batra, 2016), on MNIST.
#   dcluster run recipes/jule_mnist.yaml
# Unlike JULE it starts from a pretrained perceptron, merges many pairs at once, and ends with a prior that assigns rows.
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
    epochs: 5
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      triplets: {train: [encoder], losses: {agglomerative: {merging: 0.2, neighbours: auto}}, learning_rate: 3e-4}
      mixture: online_em
  assign: {epochs: 1, min_steps: 100, updates: {mixture: online_em}}
evaluate: [hungarian, code_space]
