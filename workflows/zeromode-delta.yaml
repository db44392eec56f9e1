name: zeromode-delta
title: How narrow must the detector's band be?
description: |
  A lattice of nanolasers tells handwritten zeros from other digits. It says yes if the first mode to lase lies within
  δ of the cavities' own frequency, where δ is half the width of the detector's filter. A wide filter is easier to
  build, so we train and test at several widths, each with ten seeds. δ is in units of the coupling κ between
  cavities. The lattice is simulated.
credits:
  - >
    The method is that of Tirabassi, Ji, Masoller and Yacomotti, "Binary image classification using collective optical
    modes of an array of nanolasers".
  - >
    The images are from E. Alpaydin and C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning
    Repository, 1998, doi 10.24432/C50P49. Their licence is CC BY 4.0.

results:
  Accuracy against the width of the band: [fig-delta, table]

steps:
  digits:
    description: Load the handwritten digits.
    use: load-images
    resources: {local: true} # too quick for a cluster's job
  split:
    description: Split zeros and other digits into training and test images, anew for each seed.
    use: split-images
    in: {data: digits}
    with: {positive: 0, negative: rest}
    sweep: {seed: {from: 1, to: 10}}
  model:
    description: Learn the transform from an image to a pump, for each seed and each δ.
    use: optimise-transform
    in: {data: split}
    sweep: {seed: {same_as: split}, delta: [0.001, 0.01, 0.1, 0.3, 1, 3]}
  evaluate:
    description: Count the right answers on the test images.
    use: evaluate-transform
    in: {model: model, data: split}
    resources: {local: true}

  table:
    description: Average the accuracy over the seeds.
    use: summarise
    in: {points: evaluate}
    with: {metrics: accuracy}
  fig-delta:
    use: plot-sweep
    in: {summaries: table}
    with: {x_scale: log, x_label: "Band half-width δ/κ", y_label: Test accuracy}
