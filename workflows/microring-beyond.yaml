# Beyond Ng et al.: a gain model from 1000 shots, and closed-loop control with 1000 more,
# beside the paper's networks from 7000 shots. The laser is simulated. For one with extended
# modes: --set device.coupling=1 --set device.spread=0.02 --set device.pump=2 --set device.modes=28
name: microring-beyond
steps:
  device: {use: microring-array, with: {seed: 1}}

  # The baseline: the paper's methods, with the fast recipes.
  paper-patterns: {use: perlin-patterns, with: {count: 7000}}
  paper-shots:    {use: acquire, in: {device: device, patterns: paper-patterns}}
  paper-modes:    {use: preprocess, in: {shots: paper-shots}}
  paper-sn:       {use: train-sn, in: {data: paper-modes}}
  paper-profiles: {use: unfold, in: {model: paper-sn}}
  paper-score:    {use: score-profiles, in: {device: device, profiles: paper-profiles}}
  paper-tnn:      {use: train-tnn, in: {model: paper-sn, data: paper-modes}}
  paper-design:   {use: design-patterns, in: {model: paper-tnn}}
  paper-control:  {use: evaluate-control, in: {device: device, design: paper-design}}

  # A gain model from a seventh of the shots. The SN learns from the same ones, for comparison.
  patterns: {use: perlin-patterns, with: {count: 1000}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
  modes:    {use: preprocess, in: {shots: shots}}
  sn:       {use: train-sn, in: {data: modes}}
  model:    {use: fit-gain-model, in: {data: modes, sn: sn}}
  score:    {use: score-profiles, in: {device: device, profiles: model}}

  # Its patterns, as designed and after refining them on the laser.
  design:         {use: design-patterns, in: {model: model}}
  design-control: {use: evaluate-control, in: {device: device, design: design}}
  refined:        {use: refine-patterns, in: {device: device, model: model, design: design}, with: {shots: 1000}}
  control:        {use: evaluate-control, in: {device: device, design: refined}}

  # The same figures for both.
  fig-paper-gallery:      {use: plot-gallery, in: {profiles: paper-profiles, device: device}}
  fig-gallery:            {use: plot-gallery, in: {profiles: model, device: device}}
  fig-similarity:         {use: plot-similarity, in: {profiles: model}}
  fig-paper-single-modes: {use: plot-single-modes, in: {control: paper-control, device: device}}
  fig-single-modes:       {use: plot-single-modes, in: {control: control, device: device}}
  fig-dual-mode:          {use: plot-dual-mode, in: {control: control, device: device}}
