# What `dcluster new-plugin` starts a recipe from. Each template's `# --set` lines put its component into it.
version: 1
data: digits
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [128], latent: 10}
  decoder: mirror
  prior: gmm
stages:
  pretrain: {use: autoencoder, min_steps: 500, noise: 0.1, learning_rate: 5e-3}
  cluster:
    init: [prior]
    min_steps: 200
    updates:
      network: {train: [encoder, decoder], losses: {reconstruction: {log: true}}, learning_rate: 3e-4}
