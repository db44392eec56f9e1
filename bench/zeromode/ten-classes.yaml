# Ten classes with the default recipe, beside logistic regression, over three seeds.
name: zeromode-ten-classes
steps:
  digits:    {use: load-images}
  split:     {use: split-classes, in: {data: digits}, sweep: {seed: [1, 2, 3]}}
  committee: {use: optimise-committee, in: {data: split}, sweep: {seed: {same_as: split}}}
  evaluate:  {use: evaluate-committee, in: {model: committee, data: split}}
  table:     {use: summarise, in: {points: evaluate}}
