# Ng et al., "Mode visualisation and control of complex lasers using neural networks",
# at the paper's size and with its recipes. The paper's measurements are not public, so
# the laser is simulated. For a much shorter run: --set sn.recipe=fast --set tnn.recipe=fast
name: microring
steps:
  # Pump the array with random patterns, and find the modes in its spectra.
  device:   {use: microring-array, with: {seed: 1}}
  patterns: {use: perlin-patterns, with: {count: 7000, rows: 26, cols: 30}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
  modes:    {use: preprocess, in: {shots: shots}}

  # Learn which modes lase, and read their gain profiles from the weights.
  sn:       {use: train-sn, in: {data: modes}, with: {recipe: paper}}
  accuracy: {use: evaluate-sn, in: {model: sn, data: modes}}
  profiles: {use: unfold, in: {model: sn}}

  # Design a pattern for each mode and each pair of modes, and try it on the laser.
  tnn:      {use: train-tnn, in: {model: sn, data: modes}, with: {recipe: paper}}
  design:   {use: design-patterns, in: {model: tnn}, with: {targets: all}}
  control:  {use: evaluate-control, in: {device: device, design: design}}

  # Only a simulated laser has a truth to compare with.
  modes-score:    {use: score-modes, in: {device: device, data: modes}}
  profiles-score: {use: score-profiles, in: {device: device, profiles: profiles}}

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
