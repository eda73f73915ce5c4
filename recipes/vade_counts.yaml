# VaDE for counts of genes in cells, with a negative binomial likelihood of the raw counts in its bound.
#   dcluster run vade_counts --data cells.h5ad -k 10
version: 1
clusters: auto
preprocess: [log_counts, common_scale]
model:
  encoder: {use: variational, hidden: [128], latent: 16}
  decoder: mirror
  prior: {use: gmm, covariance: tied}
stages:
  pretrain: {use: autoencoder, error: negative_binomial, noise: 0.3, epochs: 10, min_steps: 500, batch_size: 128}
  cluster:
    init: [prior]
    epochs: 3
    min_steps: 200
    augment: [{use: mask, rate: 0.3}]
    updates:
      bound:
        train: [encoder, decoder, prior]
        losses: {variational_bound: {error: negative_binomial}}
        learning_rate: 3e-4
