# Neighbour contrast, then mutual information, on all 70,000 MNIST digits.
#   dcluster run recipes/contrastive_mi_mnist.yaml
# Unlike contrastive_mnist.yaml, it finds neighbours among the pixels alone, and moves no style that starts out wrong.
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: {use: conv, filters: [16, 32, 64], batch_norm: true, hidden: [128], latent: 10}
  prior: {use: centroids, softness: 5, tries: 4}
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
    epochs: 6
    min_steps: 800
    augment: [*move]
    updates:
      agree:
        train: [encoder, prior]
        losses: {mutual_information: {own: 0.5, graph: {use: nearest, count: 3}}}
        learning_rate: 3e-3
