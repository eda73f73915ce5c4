# Neighbour contrast, then mutual information, with a wider network and a longer schedule than contrastive_mnist.yaml.
#   dcluster run recipes/contrastive_best_mnist.yaml
# Distant neighbours come first, to draw a rare style towards its digit. Near ones then sharpen the borders.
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
    graph: {use: nearest, count: 3}
    epochs: 3
    min_steps: 800
    learning_rate: 4e-3
    augment: [&move {use: affine, rotation: 15, shear: 0.25, scale: 0.15, shift: 0.07}]
  cluster:
    init: [prior]
    judge: graph_cut
    epochs: 8
    min_steps: 800
    augment: [*move]
    updates:
      agree:
        train: [encoder, prior]
        losses: {mutual_information: {graph: {use: nearest, count: 30}}}
        learning_rate: 3e-3
  sharpen:
    judge: graph_cut
    epochs: 24
    min_steps: 800
    augment: [{use: affine, rotation: 18, shear: 0.3, scale: 0.2, shift: 0.09}]
    updates:
      agree:
        train: [encoder, prior]
        losses: {mutual_information: {own: 0.4, graph: {use: nearest, count: 4}}}
        learning_rate: 3e-3
