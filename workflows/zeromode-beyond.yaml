name: zeromode-beyond
title: Nanolaser classifiers with ten classes, flaws and real light
description: |
  Tirabassi et al. let a perfect lattice of nanolasers answer one yes-or-no question about an image, by which of its
  modes lases first. We go further in three ways. We name all ten handwritten digits by ten such questions. We ask
  what noise and flawed chips cost. And we check that a detector above threshold reads the answer that the linear
  model gives. The lattices are simulated.
credits:
  - >
    The yes-or-no classifier is that of Tirabassi, Ji, Masoller and Yacomotti, "Binary image classification using
    collective optical modes of an array of nanolasers".
  - >
    The images are from E. Alpaydin and C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning
    Repository, 1998, doi 10.24432/C50P49. Their licence is CC BY 4.0.

results:
  Can a lattice name all ten digits?: [evaluate-ten.accuracy, evaluate-ten.logistic_accuracy]
  What do noise and flaws cost, for 0 against the other digits?: fig-noise
  Does a detector read the same answer above threshold?: [emission.agreement, emission.accuracy]

steps:
  digits:
    description: Load the handwritten digits.
    use: load-images

  # Ten classes from ten of the paper's classifiers, beside logistic regression.
  split-ten: {use: split-classes, in: {data: digits}}
  committee:
    description: Train ten of the paper's classifiers, one for each digit.
    use: optimise-committee
    in: {data: split-ten}
  evaluate-ten:
    description: Test them together, beside logistic regression.
    use: evaluate-committee
    in: {model: committee, data: split-ten}
  fig-confusion: {use: plot-confusion, in: {evaluation: evaluate-ten}}

  # 0 against the rest, trained as in the paper, and under noise.
  split: {use: split-images, in: {data: digits}, with: {positive: 0, negative: rest}}
  model:
    description: Train for 0 against the other digits, once as in the paper and once under noise.
    use: optimise-transform
    in: {data: split}
    with: {delta: 0.1}
    sweep:
      together:
        pump_noise: [0, 0.6]
        detuning:   [0, 0.3]
        steepness:  [40, 6]
        jitter:     [0.4, 0.2]
        epochs:     [30, 60]

  # Both on 20 chips, with pump noise and detuning together.
  mild:
    description: Test both under mild pump noise and detuning.
    use: evaluate-transform
    in: &both {model: model, data: split}
    with: {pump_noise: 0.3, detuning: 0.1}
  harsh:
    description: Test both under harsh pump noise and detuning.
    use: evaluate-transform
    in: *both
    with: {pump_noise: 0.6, detuning: 0.3}

  # Each imperfection alone.
  pump:     {use: evaluate-transform, in: *both, sweep: {pump_noise: [0, 0.3, 0.6, 1]}}
  image:    {use: evaluate-transform, in: *both, sweep: {image_noise: [0, 0.3, 0.6, 1]}}
  levels:   {use: evaluate-transform, in: *both, sweep: {levels: [2, 4, 8, 16]}}
  detuning: {use: evaluate-transform, in: *both, sweep: {detuning: [0, 0.1, 0.3, 0.6]}}
  coupling: {use: evaluate-transform, in: *both, sweep: {coupling_disorder: [0, 0.2, 0.5, 1]}}
  loss:     {use: evaluate-transform, in: *both, sweep: {loss_disorder: [0, 0.2, 0.5, 1]}}

  by-pump:
    description: Test both under noise in the pump alone.
    use: summarise
    in: {points: pump}
  by-image:
    description: Test both under noise in the image alone.
    use: summarise
    in: {points: image}
  by-levels:
    description: Test both with a modulator of few grey levels.
    use: summarise
    in: {points: levels}
  by-detuning:
    description: Test both on chips whose cavities differ in frequency.
    use: summarise
    in: {points: detuning}
  by-coupling:
    description: Test both on chips whose couplings differ.
    use: summarise
    in: {points: coupling}
  by-loss:
    description: Test both on chips whose losses differ.
    use: summarise
    in: {points: loss}
  fig-noise:
    description: >
      The test accuracy under each imperfection alone, as the mean over 20 chips. The plain classifier is trained as in
      the paper, and the other under pump noise and detuning. κ is the coupling between cavities.
    use: plot-sweep
    in: {summaries: [by-pump, by-image, by-levels, by-detuning, by-coupling, by-loss]}
    with:
      x_label: [Pump noise, Image noise, Modulator levels, "Detuning / κ", Coupling disorder, Loss disorder]
      y_label: Test accuracy
      series: [Plain, Trained under noise]

  # The paper's classifier above threshold, read by a detector.
  paper-model:    {use: optimise-transform, in: {data: split}}
  paper-evaluate: {use: evaluate-transform, in: {model: paper-model, data: split}}
  emission:
    description: Follow the light of the paper's classifier in time, above threshold, and read it through a filter.
    use: simulate-emission
    in: {evaluation: paper-evaluate}
  fig-emission: {use: plot-emission, in: {emission: emission}}
