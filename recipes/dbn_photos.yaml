# A deep belief network that classifies photographs by their DINOv2 features.
#   dcluster run dbn_photos --data FOLDER
# It is the job of the DBN paper, with its split. Its RBMs read what a pretrained network sees, and not pixels as in
# dbn_images.yaml; the rest is default_classifier.yaml.
version: 1
data: {use: images, size: 224}
split: {validation: 0.1, test: 0.2}
preprocess: [dinov2, common_scale]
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
