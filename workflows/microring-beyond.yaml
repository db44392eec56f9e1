# For a laser with extended modes:
#   --set device.coupling=1 --set device.spread=0.02 --set device.pump=2 --set device.modes=28
name: microring-beyond
title: Controlling a microring laser with fewer shots
description: |
  Ng et al. train two neural networks on thousands of random pump patterns, to find where each mode of a laser takes
  its gain and to make chosen modes lase alone. Here those networks stand beside a gain model, which fits the physics
  of gain and mode competition to far fewer shots. Its patterns are tried as designed, and again after they were
  refined on the laser.

  The laser is a simulated array of microrings, so both methods can be checked against its true modes.
credits:
  - >
    The networks are those of Ng et al., "Mode visualisation and control of complex lasers using neural networks".
  - >
    The spectra come from laseflow's simulator of that paper's microring array, since its measurements are not public.

results:
  Which method makes chosen modes lase alone?:
    compare:
      The paper's networks: paper-control
      Gain model: design-control
      Gain model, refined: control
    metrics: [single_10db, smsr_median_db, smsr_best_db, dual_10db, dual_median_db]
  Which finds the true gain profiles?:
    compare:
      The paper's networks: paper-score
      Gain model: score
    metrics: [profile_cosine_median, profile_cosine_min, found, resolvable]
  The best single modes, after refinement: fig-single-modes

steps:
  device:
    description: Simulate an array of coupled microring lasers, with its spectrometer.
    use: microring-array
    with: {seed: 1}

  # The baseline: the paper's methods, with the fast recipes.
  paper-patterns:
    description: Fire the paper's large set of random pump patterns at it.
    use: perlin-patterns
    with: {count: 7000}
  paper-shots: {use: acquire, in: {device: device, patterns: paper-patterns}}
  paper-modes: {use: preprocess, in: {shots: paper-shots}}
  paper-sn:
    description: Train the paper's first network to predict which modes lase, and read the gain profiles from its weights.
    use: train-sn
    in: {data: paper-modes}
  paper-profiles: {use: unfold, in: {model: paper-sn}}
  paper-score:    {use: score-profiles, in: {device: device, profiles: paper-profiles}}
  paper-tnn:      {use: train-tnn, in: {model: paper-sn, data: paper-modes}}
  paper-design:
    description: Design a pattern for each mode and each pair with the paper's second network.
    use: design-patterns
    in: {model: paper-tnn}
  paper-control:
    description: Fire the networks' patterns, and measure how far the unwanted modes are suppressed.
    use: evaluate-control
    in: {device: device, design: paper-design}

  # A gain model from a seventh of the shots. The SN learns from the same ones, for comparison.
  patterns:
    description: Fire a much smaller set of random patterns.
    use: perlin-patterns
    with: {count: 1000}
  shots: {use: acquire, in: {device: device, patterns: patterns}}
  modes: {use: preprocess, in: {shots: shots}}
  sn:    {use: train-sn, in: {data: modes}}
  model:
    description: Fit the gain model to those shots alone.
    use: fit-gain-model
    in: {data: modes, sn: sn}
  score: {use: score-profiles, in: {device: device, profiles: model}}

  # Its patterns, as designed and after refining them on the laser.
  design:
    description: Design a pattern for each mode and each pair with the gain model.
    use: design-patterns
    in: {model: model}
  design-control:
    description: Fire the gain model's patterns as they were designed.
    use: evaluate-control
    in: {device: device, design: design}
  refined:
    description: Refine those patterns by further trials on the laser.
    use: refine-patterns
    in: {device: device, model: model, design: design}
    with: {shots: 1000}
  control:
    description: Fire the refined patterns afresh.
    use: evaluate-control
    in: {device: device, design: refined}

  # The same figures for both.
  fig-paper-gallery:
    description: Gain profiles by the paper's networks.
    use: plot-gallery
    in: {profiles: paper-profiles, device: device}
  fig-gallery:
    description: Gain profiles by the gain model.
    use: plot-gallery
    in: {profiles: model, device: device}
  fig-similarity:
    description: Modes that share their gain, by the gain model.
    use: plot-similarity
    in: {profiles: model}
  fig-paper-single-modes:
    description: Single modes by the paper's networks.
    use: plot-single-modes
    in: {control: paper-control, device: device}
  fig-single-modes:
    description: Single modes by the gain model, after refinement.
    use: plot-single-modes
    in: {control: control, device: device}
  fig-dual-mode:
    description: Two modes at once by the gain model, after refinement.
    use: plot-dual-mode
    in: {control: control, device: device}
