# A nanolaser chip in the loop: calibrate it, train for it, and fire the test images at it.
# The chip is simulated. For a real one, make the step `chip` an instrument.
name: chip
steps:
  design: {use: lattice}
  chip:   {use: nanolaser-chip, in: {lattice: design}}
  made:   {use: calibrate-lattice, in: {device: chip, lattice: design}}

  # 0 against the rest
  digits: {use: load-images}
  split:  {use: split-images, in: {data: digits}, with: {positive: 0, negative: rest}}
  model:  {use: optimise-transform, in: {data: split, lattice: made}, with: {delta: 0.1}}
  fired:  {use: evaluate-transform, in: {model: model, data: split, device: chip}}

  # Ten classes in one shot
  split-ten: {use: split-classes, in: {data: digits}}
  bands:     {use: optimise-bands, in: {data: split-ten, lattice: made}}
  one-shot:  {use: evaluate-bands, in: {model: bands, data: split-ten, device: chip}}

  # The figures
  fig-chip:           {use: plot-lattice, in: {lattice: made}}
  fig-classification: {use: plot-classification, in: {evaluation: fired}}
  fig-confusion:      {use: plot-confusion, in: {evaluation: fired}}
  fig-bands:          {use: plot-bands, in: {evaluation: one-shot}}
