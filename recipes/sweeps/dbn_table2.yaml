# The four rows of the DBN paper's Table 2.
#   dcluster sweep dbn_images --data FOLDER --cases dbn_table2
# Its second and third rows have the same settings and different errors, so here they differ in the seed.
- {stages.pretrain.epochs: 100, stages.finetune.epochs: 100, seed: 0}
- {stages.pretrain.epochs: 150, stages.finetune.epochs: 100, seed: 0}
- {stages.pretrain.epochs: 150, stages.finetune.epochs: 100, seed: 1}
- {stages.pretrain.epochs: 300, stages.finetune.epochs: 200, seed: 0}
