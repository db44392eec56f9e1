# For a much shorter run: --set sn.recipe=fast --set tnn.recipe=fast
name: microring
title: Choosing which modes of a microring laser lase
description: |
  An array of coupled microrings lases in many modes at once, and each mode takes its gain from its own part of the
  chip. We pump the array with random patterns of light, and a neural network learns which modes lase under each. Its
  weights show where each mode takes its gain. A second network then designs patterns that make a chosen mode, or pair
  of modes, lase alone.

  This follows Ng et al., and by default has the paper's size and recipes. The laser is simulated, so the results can
  be checked against its true modes.
credits:
  - >
    The method is that of Ng et al., "Mode visualisation and control of complex lasers using neural networks".
  - >
    The spectra come from laseflow's simulator of that paper's microring array, since its measurements are not public.

results:
  Can a network predict which modes lase?:
    [accuracy.accuracy, accuracy.linear_accuracy, accuracy.always_off_accuracy]
  Does it show where each mode takes its gain?:
    [modes.modes, profiles-score.profile_cosine_median]
  Can a designed pattern make one mode lase alone?:
    [control.single_10db, control.smsr_best_db, control.smsr_median_db, fig-single-modes]

steps:
  device:
    description: Simulate an array of coupled microring lasers, with its spectrometer.
    use: microring-array
    with: {seed: 1}
  patterns:
    description: Draw random patterns for the pump.
    use: perlin-patterns
    with: {count: 7000, rows: 26, cols: 30}
  shots:
    description: Fire each pattern at the laser, and record its spectrum.
    use: acquire
    in: {device: device, patterns: patterns}
  modes:
    description: Correct the spectra for drift, find the modes, and label each as on or off in every shot.
    use: preprocess
    in: {shots: shots}

  sn:
    description: Train the spectral network (SN) to predict those labels from the pattern.
    use: train-sn
    in: {data: modes}
    with: {recipe: paper}
  accuracy:
    description: Test it on shots that it never saw, beside two simple baselines.
    use: evaluate-sn
    in: {model: sn, data: modes}
  profiles:
    description: Read each mode's gain profile, a map of where pumping helps it, from the network's weights.
    use: unfold
    in: {model: sn}

  tnn:
    description: Train the tandem network (TNN) to turn wanted modes into a pattern.
    use: train-tnn
    in: {model: sn, data: modes}
    with: {recipe: paper}
  design:
    description: Design a pattern for each mode, and for each pair of modes.
    use: design-patterns
    in: {model: tnn}
    with: {targets: all}
  control:
    description: Fire those patterns at the laser, and measure how far the unwanted modes are suppressed.
    use: evaluate-control
    in: {device: device, design: design}

  # Only a simulated laser has a truth to compare with.
  modes-score:
    description: Compare the modes that were found with the simulator's own.
    use: score-modes
    in: {device: device, data: modes}
  profiles-score:
    description: Compare the gain profiles with the simulator's own.
    use: score-profiles
    in: {device: device, profiles: profiles}

  # The figures. Their device input only adds the rings of a simulated array.
  fig-array:        {use: plot-array, in: {data: modes, device: device}}
  fig-spectrum:     {use: plot-spectrum, in: {data: modes}}
  fig-drift:        {use: plot-drift, in: {data: modes}}
  fig-training:     {use: plot-training, in: {sn: sn, tnn: tnn}}
  fig-profile:      {use: plot-profile, in: {profiles: profiles, device: device}}
  fig-gallery:      {use: plot-gallery, in: {profiles: profiles, device: device}}
  fig-similarity:   {use: plot-similarity, in: {profiles: profiles}}
  fig-abc:          {use: plot-abc, in: {profiles: profiles, device: device}}
  fig-single-modes: {use: plot-single-modes, in: {control: control, device: device}}
  fig-dual-mode:    {use: plot-dual-mode, in: {control: control, device: device}}
