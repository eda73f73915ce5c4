# Cluster classification in the style of CCNN (Hsu and Lin, 2018) on MNIST.
#   dcluster run recipes/ccnn_mnist.yaml
# A head learns the clusters of the rows nearest to their centroids, which follow the codes from before each step.
# Unlike CCNN it starts from an autoencoder, and goes on reconstructing. The k-means loss holds the codes to the centroids.
version: 1
data: mnist
clusters: 10
precision: mixed
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: centroids
  head: softmax
assign: prior
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: auto}
  head:  # a head with random weights would drag the codes out of place
    init: [prior]
    epochs: 1
    min_steps: 250
    updates:
      classifier: {train: [head], losses: {cluster_classification: 1}, learning_rate: 3e-2}
  cluster:
    epochs: 4
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      classifier: {train: [encoder, decoder, head], losses: {reconstruction: {log: true}, cluster_classification: 0.1, kmeans: 1}}
      means: {use: online_kmeans, count: 1e5, memory: 1e9}
evaluate: [hungarian, decoded_centroids, code_space]
