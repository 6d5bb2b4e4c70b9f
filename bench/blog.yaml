# The blog's job, as the benchmark runs it. bench/run copies this file beside the unpacked data.
name: blog
sites:
  - {name: A, data: training_setA}
train: [A]
min_onset: 0
systems: [rolling-logistic, rolling-trees]
