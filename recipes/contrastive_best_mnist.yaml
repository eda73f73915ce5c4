# contrastive_mnist.yaml with a wider network, and a last stage in which it may overrule the neighbour graph.
#   dcluster run recipes/contrastive_best_mnist.yaml
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: conv, filters: [24, 48, 64], halvings: 2, batch_norm: true, hidden: [128], latent: 10}
  prior: {use: centroids, softness: 10, tries: 4}
stages:
  pretrain:
    use: contrastive
    graph: &alike {use: nearest, count: 7, features: [upright, edges], components: 80, whitening: 0.5}
    epochs: 2
    min_steps: 500
    learning_rate: 4e-3
    augment: [&move {use: affine, rotation: 15, shear: 0.25, scale: 0.15, shift: 0.07}]
  cluster:
    init: [prior]
    judge: graph_cut
    epochs: 4
    min_steps: 500
    augment: [*move]
    updates:
      follow: {train: [encoder, prior], losses: {regroup: {graph: *alike}}, learning_rate: 3e-3}
  sharpen:
    judge: graph_cut
    epochs: 12
    min_steps: 800
    augment: [{use: affine, rotation: 18, shear: 0.3, scale: 0.2, shift: 0.09}]
    updates:
      follow: {train: [encoder, prior], losses: {regroup: {graph: *alike, leniency: 0.7}}, learning_rate: 3e-3}
