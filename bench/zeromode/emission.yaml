# How often a detector agrees with the eigenvalues, as the pump rises above threshold: for an
# easy digit and a hard one against the rest, over three seeds.
name: zeromode-emission
steps:
  digits:   {use: load-images}
  split:    {use: split-images, in: {data: digits}, sweep: {positive: [0, 8], seed: [1, 2, 3]}}
  model:    {use: optimise-transform, in: {data: split}, sweep: {seed: {same_as: split}}}
  evaluate: {use: evaluate-transform, in: {model: model, data: split}}
  emission: {use: simulate-emission, in: {evaluation: evaluate}, sweep: {excess: [0.05, 0.2, 1]}}
  table:    {use: summarise, in: {points: emission}}
