# DEC, IDEC, DCN, VaDE and DAC as their papers have them: a k-means start, no masking, and plain distances.
#   dcluster sweep --cases papers --data mnist --seeds 3 -k classes
# The short pretraining, Adam and the numbers of epochs are still ours. docs/methods.md has the details.
DEC:
  recipe: dec_mnist
  precision: float32
  model.prior: {use: student_t, start: kmeans, tries: 20, metric: euclidean}
  stages.pretrain: &plain {use: autoencoder, epochs: 20, min_steps: 2000}
  stages.cluster.augment: []
IDEC:
  recipe: idec_mnist
  precision: float32
  model.prior: {use: student_t, start: kmeans, tries: 20, metric: euclidean}
  stages.pretrain: *plain
  stages.cluster.augment: []
  stages.cluster.updates.harden.losses: {reconstruction: 1, hardening: 0.1}
DCN:
  recipe: dcn_mnist
  precision: float32
  model.prior: {use: centroids, start: kmeans, tries: 20, metric: euclidean}
  stages.pretrain: *plain
  stages.cluster.augment: []
  stages.cluster.updates.autoencoder.losses: {reconstruction: 1, kmeans: 1}
  stages.cluster.updates.means.count: 100
VaDE:
  recipe: vade_mnist
  precision: float32
  model.prior: {use: gmm, covariance: diagonal, start: kmeans, tries: 20, em_steps: 100, floor: 1e-4}
  stages.pretrain: *plain
  stages.cluster.augment: []
  stages.cluster.updates.bound.losses.variational_bound: {error: cross_entropy}
DAC:
  recipe: dac_mnist
  model.prior: {use: gmm, covariance: full, start: kmeans, tries: 20, em_steps: 100, floor: 1e-4}
  stages.pretrain: *plain
  stages.cluster.augment: []
  stages.cluster.updates.autoencoder.losses: {reconstruction: 1, fool: {form: minimax}}
  stages.cluster.updates.mixture: {train: [prior], losses: {likelihood: 1}}
