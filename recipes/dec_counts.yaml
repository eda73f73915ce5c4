# DEC for counts of genes in cells, pretrained by a negative binomial likelihood of the raw counts.
#   dcluster run dec_counts --data cells.h5ad -k 10
version: 1
clusters: auto
preprocess: [log_counts, common_scale]
model:
  encoder: {use: mlp, hidden: [128], latent: 16}
  decoder: mirror
  prior: student_t
stages:
  pretrain: {use: autoencoder, error: negative_binomial, noise: 0.3, epochs: 10, min_steps: 500, batch_size: 128}
  cluster:
    init: [prior]
    epochs: 3
    min_steps: 200
    augment: [{use: mask, rate: 0.3}]
    updates:
      harden: {train: [encoder, prior], losses: {hardening: 1}, learning_rate: 1e-4}
