# A Gaussian mixture on MNIST's pixels, with no network: the baseline of the DAC paper's Table 1.
#   dcluster run recipes/gmm_mnist.yaml
# It is the textbook mixture, by EM from k-means on a sample of the rows. The paper does not say which covariances it used.
version: 1
data: mnist
clusters: 10
preprocess: [unit_range]
model:
  encoder: identity
  prior: {use: gmm, covariance: full, floor: 1, start: kmeans, tries: 4, em_steps: 20}
stages:
  cluster: {init: [prior]}
evaluate: [hungarian]
