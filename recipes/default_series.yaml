# The default for time series: by their shapes, whatever their level, size and shift.
#   dcluster fit curves.csv --kind series -k 5
version: 1
data: {use: series}
clusters: auto
preprocess: [standardise_series, random_kernels, standardise, {use: pca, components: 30, whitening: 0.5}, unit_length]
model:
  encoder: identity
  prior: {use: adaptive, shapes: 0}
stages:
  cluster: {init: [prior]}
evaluate: [stability]
