name: zeromode
title: Classifying handwritten digits with a lattice of nanolasers
description: |
  An image sets how strongly each cavity of a lattice of coupled nanolasers is pumped, through a transform that is
  learnt. The lattice itself then gives the answer. It says yes if the first mode to lase is a zero mode, one at the
  cavities' own frequency, and no if any other mode lases first. A narrow filter and a detector are enough to tell
  which.

  This follows Tirabassi et al. The images are handwritten digits of 8 × 8 pixels, and the lattice is simulated.
credits:
  - >
    The method is that of Tirabassi, Ji, Masoller and Yacomotti, "Binary image classification using collective optical
    modes of an array of nanolasers".
  - >
    The images are from E. Alpaydin and C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning
    Repository, 1998, doi 10.24432/C50P49. Their licence is CC BY 4.0.

results:
  How often is the answer right?:
    compare:
      0 against 1: evaluate
      0 against all other digits: evaluate-rest
  How the lattice answers: fig-classification

steps:
  digits:
    description: Load the handwritten digits.
    use: load-images

  # 0 against 1
  split:
    description: Take the zeros and the ones, and set some aside as a test.
    use: split-images
    in: {data: digits}
    with: {positive: 0, negative: 1}
  model:
    description: Learn a transform under which a 0 makes a zero mode lase, and a 1 does not.
    use: optimise-transform
    in: {data: split}
  evaluate:
    description: Show the lattice the test images, and count its right answers.
    use: evaluate-transform
    in: {model: model, data: split}

  # 0 against the rest
  split-rest:
    description: Do the same for zeros against all other digits, which is harder.
    use: split-images
    in: {data: digits}
    with: {positive: 0, negative: rest}
  model-rest:
    description: Learn a transform for that question.
    use: optimise-transform
    in: {data: split-rest}
  evaluate-rest:
    description: Test it.
    use: evaluate-transform
    in: {model: model-rest, data: split-rest}

  # The figures
  fig-classification:    {use: plot-classification, in: {evaluation: evaluate}}
  fig-exceptional-point: {use: plot-exceptional-point, in: {evaluation: evaluate}}
  fig-lasing-mode:       {use: plot-lasing-mode, in: {evaluation: evaluate}}
  fig-gaps:
    description: Gaps for 0 against 1.
    use: plot-gaps
    in: {evaluation: evaluate}
  fig-cost: {use: plot-cost, in: {model: model}}
  fig-confusion:
    description: Answers for 0 against 1.
    use: plot-confusion
    in: {evaluation: evaluate}
  fig-gaps-rest:
    description: Gaps for 0 against all other digits.
    use: plot-gaps
    in: {evaluation: evaluate-rest}
  fig-confusion-rest:
    description: Answers for 0 against all other digits.
    use: plot-confusion
    in: {evaluation: evaluate-rest}
