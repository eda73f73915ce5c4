# The Deep Clustering Network (Yang, Fu, Sidiropoulos and Hong, 2017) on MNIST: reconstruction and k-means.
#   dcluster run recipes/dcn_mnist.yaml
# The two alternating updates are the paper's. The rest departs from it as idec_mnist.yaml does.
version: 1
data: mnist
clusters: 10
precision: mixed
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: centroids
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: auto}
  cluster:
    init: [prior]
    epochs: 4
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: {log: true}, kmeans: 1}}
      means: {use: online_kmeans, fresh_codes: true, count: 1e5, memory: 1e9}  # quicker centroids drift with the masked codes
evaluate: [hungarian, decoded_centroids, code_space]
