# Ten runs of DAC that vote: the ensemble in the DAC paper's Table 1.
#   dcluster run recipes/dac_ensemble_mnist.yaml --jobs 2
# It is dac_mnist.yaml with `repeats`, and the same as running that with --repeats 10.
version: 1
data: mnist
clusters: 10
repeats: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: {use: mirror, output: sigmoid}
  prior: {use: gmm, covariance: full, floor: 0.02}
  adversary: {use: discriminator, hidden: [100, 10]}
stages:
  pretrain:
    use: autoencoder
    graph: &near {use: nearest, count: 5, metric: auto}
    noise: auto
    epochs: 5
    min_steps: 2000
    batch_size: 128
    learning_rate: 1.5e-3
  cluster:
    init: [prior, adversary]
    epochs: 3
    min_steps: 500
    augment: [{use: mask, rate: auto}]
    updates:
      autoencoder:
        train: [encoder, decoder]
        losses: {reconstruction: {log: true}, fool: 1, regroup: {graph: *near}}
      mixture: online_em
      discriminator: {train: [adversary], losses: {discriminate: 1}, momentum: 0.5, schedule: constant}
evaluate: [hungarian, ensemble, decoded_centroids, code_space]
