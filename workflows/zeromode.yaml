# Tirabassi et al., "Binary image classification using collective optical modes of
# an array of nanolasers", on the UCI digits. The lattice is simulated.
name: zeromode
steps:
  digits: {use: load-images}

  # 0 against 1
  split:    {use: split-images, in: {data: digits}, with: {positive: 0, negative: 1}}
  model:    {use: optimise-transform, in: {data: split}}
  evaluate: {use: evaluate-transform, in: {model: model, data: split}}

  # 0 against the rest
  split-rest:    {use: split-images, in: {data: digits}, with: {positive: 0, negative: rest}}
  model-rest:    {use: optimise-transform, in: {data: split-rest}}
  evaluate-rest: {use: evaluate-transform, in: {model: model-rest, data: split-rest}}
