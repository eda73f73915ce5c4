# DAC for counts of genes in cells: its decoder is scored by a negative binomial likelihood of the raw counts.
#   dcluster run dac_counts --data cells.h5ad -k 10
version: 1
clusters: auto
preprocess: [log_counts, common_scale]
model:
  encoder: {use: mlp, hidden: [128], latent: 16}
  decoder: mirror
  prior: {use: gmm, covariance: tied}
  adversary: discriminator
stages:
  pretrain: {use: autoencoder, error: negative_binomial, noise: 0.3, epochs: 10, min_steps: 500, batch_size: 128}
  cluster:
    init: [prior, adversary]
    epochs: 3
    min_steps: 200
    augment: [{use: mask, rate: 0.3}]
    updates:
      autoencoder:
        train: [encoder, decoder]
        losses: {reconstruction: {error: negative_binomial, log: true}, fool: 0.1}
        learning_rate: 3e-4
      mixture: {use: online_em, rate: 2e-3}
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
