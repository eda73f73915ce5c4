# The default classifier: a deep belief network for a table, or for any rows that are not images.
#   dcluster run default_classifier --data people.csv --label income
# Its first RBM has Gaussian visible units, for standardised columns. Its hidden units are rectified.
version: 1
split: {validation: 0.1, test: 0.2}
preprocess: [columns]
model:
  encoder: {use: mlp, hidden: [128], latent: 64, code_activation: relu, dropout: 0.1}
  head: softmax
stages:
  pretrain: {use: rbm_stack, visible: gaussian, epochs: 5, min_steps: 200}
  finetune:
    epochs: 20
    min_steps: 300
    batch_size: 128
    updates:
      classifier: {train: [encoder, head], losses: {classify: 1}, learning_rate: 3e-3}
