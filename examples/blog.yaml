# The two models of the blog at github.com/leonardoalva98/senior_project, split by patient.
name: blog
sites:
  - {name: A, data: training_setA}
train: [A]
min_onset: 0
systems:
  - {use: rolling-logistic, thresholds: [0.5]}
  - {use: rolling-trees, thresholds: [0.5]}
