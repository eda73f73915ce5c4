# The default classifier: a deep belief network for a table, or for any rows that are not images.
#   dcluster run default_classifier --data people.csv --label income
# Its first RBM has Gaussian visible units, and its hidden units are rectified. The noise, the dropout and the smoothed
# labels keep it from learning few or wide rows by heart.
version: 1
split: {validation: 0.1, test: 0.2}
preprocess: [columns, common_scale]
model:
  encoder: {use: mlp, hidden: [256], latent: 256, code_activation: relu, dropout: 0.1}
  head: {use: softmax, dropout: 0.1, smoothing: 0.05}
stages:
  pretrain: {use: rbm_stack, visible: gaussian, epochs: 5, min_steps: 200}
  finetune:
    epochs: 20
    min_steps: 500
    batch_size: 128
    augment: [{use: jitter, deviation: 0.2}]
    updates:
      classifier: {train: [encoder, head], losses: {classify: 1}, learning_rate: 3e-3}
