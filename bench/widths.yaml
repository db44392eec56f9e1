# The main paths, for the part "widths" of bench/run. It times each step that has a comment, under that name.
name: widths
steps:
  device:   {use: microring-array}
  patterns: {use: perlin-patterns, with: {count: 7000}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}} # simulating 7000 shots
  modes:    {use: preprocess, in: {shots: shots}} # preprocess
  sn:       {use: train-sn, in: {data: modes}, with: {epochs: 3}} # train-sn, 3 epochs

  few-patterns: {use: perlin-patterns, with: {count: 1000}}
  few-shots:    {use: acquire, in: {device: device, patterns: few-patterns}}
  few-modes:    {use: preprocess, in: {shots: few-shots}}
  gain:         {use: fit-gain-model, in: {data: few-modes}} # fit-gain-model, 1000 shots

  digits:   {use: load-images}
  split:    {use: split-images, in: {data: digits}, with: {test_fraction: 0.05}}
  model:    {use: optimise-transform, in: {data: split}, with: {epochs: 6}} # optimise-transform, 6 epochs
  evaluate: {use: evaluate-transform, in: {model: model, data: split}}
  emission: {use: simulate-emission, in: {evaluation: evaluate}} # simulate-emission, 18 images
  classes:  {use: split-classes, in: {data: digits}}
  array:    {use: lattice}
  bands:    {use: optimise-bands, in: {data: classes, lattice: array}, with: {epochs: 20, exact_images: 1500}} # optimise-bands, 20 epochs and 1500 exact images
