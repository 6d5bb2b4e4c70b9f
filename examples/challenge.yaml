# Utility as the PhysioNet 2019 challenge's entries reported it: 5-fold cross-validation on all stays.
name: challenge
sites:
  - {name: A, data: training_setA}
  - {name: B, data: training_setB}
train: [A, B]
validation: cv
min_onset: 0
systems:
  - news2
  - challenge-trees
