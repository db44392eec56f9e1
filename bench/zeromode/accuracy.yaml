# Test accuracy of the default recipe over ten seeds, each with its own split and start.
name: zeromode-accuracy
steps:
  digits: {use: load-images}
  split:
    use: split-images
    in: {data: digits}
    with: {positive: 0}
    sweep: {negative: [1, rest], seed: {from: 1, to: 10}}
  model:    {use: optimise-transform, in: {data: split}, sweep: {seed: {same_as: split}}}
  evaluate: {use: evaluate-transform, in: {model: model, data: split}}
  table:    {use: summarise, in: {points: evaluate}, with: {metrics: accuracy}}
