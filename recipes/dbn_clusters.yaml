# The DBN paper's Table 1 read as unsupervised: cluster the RBM stack's output, then name each cluster.
#   dcluster run recipes/dbn_clusters.yaml --data FOLDER
# Labels only name the clusters, so no features are selected. There is a cluster per class, unless -k asks for more.
version: 1
data: {use: images, size: 32}
split: {validation: 0.1, test: 0.2}
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 500], latent: 50, activation: sigmoid, code_activation: sigmoid}
  prior: {use: gmm, covariance: tied, floor: 0.3}
  head: named_clusters
stages:
  pretrain: {use: rbm_stack, epochs: 10, min_steps: 2000, batch_size: 32, learning_rate: 0.01}
  cluster: {init: [prior, head]}
evaluate: [classification, filters, code_space]
