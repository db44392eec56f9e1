# For a real chip, make the step `chip` an instrument.
name: chip
title: A nanolaser chip in the loop
description: |
  No chip is made exactly as it was designed. We measure how this lattice of nanolasers departs from its design, and
  train a classifier for the chip as it is. Then we fire handwritten digits at it as pump patterns, and read from each
  spectrum whether the digit is a zero. A second classifier names all ten digits in one shot each, by the band of
  wavelengths in which the chip lases. As shipped, the chip is simulated.
credits:
  - >
    The classifier is that of Tirabassi, Ji, Masoller and Yacomotti, "Binary image classification using collective
    optical modes of an array of nanolasers".
  - >
    The images are from E. Alpaydin and C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning
    Repository, 1998, doi 10.24432/C50P49. Their licence is CC BY 4.0.

results:
  Can the chip tell a zero from the other digits?: [fired.accuracy, fig-confusion]
  Can it name all ten digits in one shot?: [one-shot.accuracy, one-shot.logistic_accuracy, fig-bands]
  How well is the chip known?:
    text: One lattice unit is the coupling between two neighbouring cavities, as it was designed.
    show: [made.detuning_scatter, made.detuning_uncertainty, made.misfit]

steps:
  design: {use: lattice}
  chip:
    description: Simulate a chip that departs from its design, with its modulator and spectrometer.
    use: nanolaser-chip
    in: {lattice: design}
  made:
    description: Calibrate it, by fitting every cavity and coupling to its spectra.
    use: calibrate-lattice
    in: {device: chip, lattice: design}

  # 0 against the rest
  digits: {use: load-images}
  split:
    description: Split the handwritten digits into training and test images, zeros against the rest.
    use: split-images
    in: {data: digits}
    with: {positive: 0, negative: rest}
  model:
    description: Learn the transform from an image to a pump, for the calibrated lattice.
    use: optimise-transform
    in: {data: split, lattice: made}
    with: {delta: 0.1}
  fired:
    description: Fire the test images at the chip, and read each answer from its spectrum.
    use: evaluate-transform
    in: {model: model, data: split, device: chip}

  # Ten classes in one shot
  split-ten: {use: split-classes, in: {data: digits}}
  bands:
    description: Give each of the ten digits a band of wavelengths, and learn a transform that makes the chip lase in it.
    use: optimise-bands
    in: {data: split-ten, lattice: made}
  one-shot:
    description: Fire each test image once, and name its digit by the band of the tallest line.
    use: evaluate-bands
    in: {model: bands, data: split-ten, device: chip}

  # The figures
  fig-chip:           {use: plot-lattice, in: {lattice: made}}
  fig-classification: {use: plot-classification, in: {evaluation: fired}}
  fig-confusion:      {use: plot-confusion, in: {evaluation: fired}}
  fig-bands:          {use: plot-bands, in: {evaluation: one-shot}}
