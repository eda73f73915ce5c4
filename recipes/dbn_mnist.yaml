version: 1
data: mnist
split: {validation: 0.08}
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500], latent: 500, activation: relu, code_activation: relu, dropout: 0.1}
  head: {use: softmax, dropout: 0.1, smoothing: 0.1}
stages:
  pretrain: {use: rbm_stack, epochs: 10, min_steps: 1000}
  finetune:
    epochs: 30
    min_steps: 2000
    batch_size: 128
    patience: 30
    augment: [{use: mask, rate: 0.2}]
    updates:
      classifier: {train: [encoder, head], losses: {classify: 1}, learning_rate: 1.5e-3}
evaluate: [classification, filters]
