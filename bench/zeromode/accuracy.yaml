# Test accuracy of the default recipe over ten seeds, each with its own split.
name: zeromode-accuracy
steps:
  digits: {use: load-images}
  split:
    use: split-images
    in: {data: digits}
    with: {positive: 0}
    sweep: {negative: [1, rest], seed: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
  model:    {use: optimise-transform, in: {data: split}}
  evaluate: {use: evaluate-transform, in: {model: model, data: split}}
