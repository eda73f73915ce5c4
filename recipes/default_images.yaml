# The default for small images: neighbour contrast, then regrouping, as in contrastive_mnist.yaml.
#   dcluster fit icons/ -k 5
version: 1
clusters: auto
preprocess: [unit_range]
model:
  encoder: {use: conv, filters: [16, 32, 64], batch_norm: true, hidden: [128], latent: 10}
  prior: {use: centroids, softness: 10, tries: 4}
stages:
  pretrain:
    use: contrastive
    graph: {use: nearest, count: 3}
    epochs: 2
    min_steps: 500
    learning_rate: 4e-3
    augment: [&move {use: affine, rotation: 15, shear: 0.25, scale: 0.15, shift: 0.07}]
  cluster:
    init: [prior]
    judge: graph_cut
    epochs: 4
    min_steps: 800
    augment: [*move]
    updates:
      follow:
        train: [encoder, prior]
        losses:
          regroup:
            graph:
              use: nearest
              count: 7
              features: [{use: upright, always: false}, {use: edges, smallest: 8}]
              components: 80
              whitening: 0.5
        learning_rate: 3e-3
evaluate: [stability]
