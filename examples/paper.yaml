# The study of Singh (Quantix Bio Labs Paper 04, 2026) on the PhysioNet 2019 challenge data.
# Put the two training folders beside this file; docs/reproduction.md says where to get them.
name: paper
sites:
  - {name: A, data: training_setA, limit: 4978}
  - {name: B, data: training_setB, limit: 3147}
train: [A]
validation: in-sample
min_onset: 0
systems:
  - news2
  - trend-logistic
