version: 1
data: {use: array, path: ../data.npz, label: null, id: null}
clusters:
seed: 0
split: {validation: 0.1, test: 0.2, own_test: true, labelled: null}
minus_one: auto
preprocess:
- {use: standardise, per: auto}
model:
  encoder:
    use: mlp
    hidden: [24]
    latent: 16
    activation: sigmoid
    code_activation: sigmoid
    dropout: 0.05
  head:
    use: named_clusters
    using: []
  prior: {use: gmm, covariance: tied, floor: 1.0, start: graph, tries: 12, em_steps: 0}
assign: head
stages:
  pretrain:
    use: rbm_stack
    using: []
    epochs: 20
    batch_size: 16
    min_steps: 0
    visible: gaussian
    gibbs_steps: 1
    persistent: false
    learning_rate: 0.05
    unbounded_rate: 0.002
    momentum: 0.9
    weight_decay: 0.0002
  finetune:
    use: stage
    using: []
    epochs: 10
    batch_size: 256
    min_steps: 0
    init: [prior, head]
    updates: {}
    augment: []
    patience:
evaluate:
- use: classification
  using: []
