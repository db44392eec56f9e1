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

  # The figures
  fig-classification:    {use: plot-classification, in: {evaluation: evaluate}}
  fig-exceptional-point: {use: plot-exceptional-point, in: {evaluation: evaluate}}
  fig-lasing-mode:       {use: plot-lasing-mode, in: {evaluation: evaluate}}
  fig-gaps:              {use: plot-gaps, in: {evaluation: evaluate}}
  fig-cost:              {use: plot-cost, in: {model: model}}
  fig-confusion:         {use: plot-confusion, in: {evaluation: evaluate}}
  fig-gaps-rest:         {use: plot-gaps, in: {evaluation: evaluate-rest}}
  fig-confusion-rest:    {use: plot-confusion, in: {evaluation: evaluate-rest}}
