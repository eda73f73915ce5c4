# Deep Adversarial Clustering for any table, embeddings or images.
#   dcluster run dac --data FILE -k 5
# It is dac_mnist.yaml with a scaling that suits any rows, and a linear output to match.
# On a few hundred rows, or a table of categories, it can fall below k-means: `dcluster fit` is safer there.
version: 1
clusters: auto
preprocess: [columns, common_scale]
model:
  encoder: {use: mlp, hidden: [500, 500, 2000], narrowing: true, latent: 10}
  decoder: mirror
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
