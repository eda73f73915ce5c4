# The deep belief network classifier of Bello, Seiyaboh, Olubummo and Talib, for a folder of images.
#   dcluster run recipes/dbn_images.yaml --data FOLDER
# From the paper: the split, the scaling, four RBMs of 500 units, the single output unit, and the rates and epochs
# of its Table 2's first row. It does not give the image size, the batch sizes, the momentum or how features are
# selected, so those are ours. The batch of 70 makes 100 epochs of its 700 training rows its 1,000 iterations.
version: 1
data: {use: images, size: 32}
split: {validation: 0.1, test: 0.2}
preprocess: [unit_range, {use: select_features, keep: 0.5}]
model:
  encoder: {use: mlp, hidden: [500, 500, 500], latent: 500, activation: sigmoid, code_activation: sigmoid}
  head: interval
stages:
  pretrain: {use: rbm_stack, epochs: 100, batch_size: 70, learning_rate: 0.01}
  finetune:
    epochs: 100
    batch_size: 32
    patience: 100
    updates:
      classifier: {train: [encoder, head], losses: {classify: 1}, optimizer: sgd, learning_rate: 0.1}
  cuts: {init: [head]}
evaluate: [classification, filters]
