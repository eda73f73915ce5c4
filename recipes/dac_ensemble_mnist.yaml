# Ten runs of DAC that vote: the ensemble in the DAC paper's Table 1.
#   dcluster run recipes/dac_ensemble_mnist.yaml --jobs 2
# It is dac_mnist.yaml with `repeats`, and the same as running that with --repeats 10.
version: 1
data: mnist
clusters: 10
repeats: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain: {use: autoencoder, epochs: 20, min_steps: 2000, noise: 0.35}
  cluster:
    init: [prior, adversary]
    epochs: 10
    min_steps: 500
    augment: [{use: mask, rate: 0.35}]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: {log: true}, fool: 1}}
      mixture: online_em
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, ensemble, decoded_centroids, code_space]
