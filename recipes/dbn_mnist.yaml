# A deep belief network classifier on MNIST: three RBMs, then fine-tuning with a softmax.
#   dcluster run recipes/dbn_mnist.yaml
# Unlike the DBN paper's, its units are rectified, and fine-tuning uses Adam, noise and dropout. Like Hinton's
# 2006 network, it knows nothing of the pixels' places: there are no shifts or other distortions.
version: 1
data: mnist
split: {validation: 0.08}  # of the 60,000; the test rows are MNIST's own 10,000
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [500, 500], latent: 500, code_activation: relu, dropout: 0.1}
  head: {use: softmax, dropout: 0.1, smoothing: 0.1}
stages:
  pretrain: {use: rbm_stack, epochs: 8, min_steps: 1000}
  finetune:
    epochs: 80
    min_steps: 2000
    batch_size: 128
    patience: 50
    augment: [{use: jitter, deviation: 0.4}]
    updates:
      classifier: {train: [encoder, head], losses: {classify: 1}, learning_rate: 1.5e-3}
evaluate: [classification, filters]
