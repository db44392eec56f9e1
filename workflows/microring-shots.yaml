name: microring-shots
title: How many shots does the spectral network need?
description: |
  The spectral network of Ng et al. learns from random pump patterns which modes of a laser will lase, and its weights
  show where each mode takes its gain. Each shot costs time and bleaches the sample, so we train it on more and more
  of them and see what they buy. The lasers are three simulated arrays of microrings.
credits:
  - >
    The method is that of Ng et al., "Mode visualisation and control of complex lasers using neural networks".
  - >
    The spectra come from laseflow's simulator of that paper's microring array, since its measurements are not public.

results:
  Accuracy and gain profiles against the number of shots: [fig-shots, accuracy-table, quality-table]

steps:
  device:
    description: Simulate three arrays of microring lasers, each with its own disorder.
    use: microring-array
    sweep: {seed: [1, 2, 3]}
  patterns:
    use: perlin-patterns
    sweep: {seed: {same_as: device}, count: [500, 1000, 2000, 4000, 7000]}
  shots:
    description: Fire sets of random pump patterns of several sizes at each array.
    use: acquire
    in: {device: device, patterns: patterns}
  modes: {use: preprocess, in: {shots: shots}}
  sn:
    description: Train the spectral network (SN) on each set, to predict which modes lase.
    use: train-sn
    in: {data: modes}
  accuracy:
    description: Test each network on shots that it never saw.
    use: evaluate-sn
    in: {model: sn, data: modes}
  profiles: {use: unfold, in: {model: sn}}
  quality:
    description: Compare the gain profiles in its weights with the simulator's own.
    use: score-profiles
    in: {device: device, profiles: profiles}

  accuracy-table:
    description: Average the accuracy over the arrays.
    use: summarise
    in: {points: accuracy}
    with: {metrics: [accuracy, linear_accuracy, always_off_accuracy]}
  quality-table:
    description: Average the profiles' likeness to the truth over the arrays.
    use: summarise
    in: {points: quality}
    with: {metrics: [profile_cosine_median, profile_cosine_min]}
  fig-shots:
    description: How well the network predicts which modes lase, and how like the true gain profiles its own are.
    use: plot-sweep
    in: {summaries: [accuracy-table, quality-table]}
    with: {x_scale: log, x_label: Shots, metrics: [accuracy, profile_cosine_median], y_label: [SN test accuracy, Median cosine to the true profile]}
