# Beyond Tirabassi et al.: ten classes, imperfect chips, and the light itself.
# The images are the UCI digits, and the lattice is simulated.
name: zeromode-beyond
steps:
  digits: {use: load-images}

  # Ten classes from ten of the paper's classifiers, beside logistic regression.
  split-ten:     {use: split-classes, in: {data: digits}}
  committee:     {use: optimise-committee, in: {data: split-ten}}
  evaluate-ten:  {use: evaluate-committee, in: {model: committee, data: split-ten}}
  fig-confusion: {use: plot-confusion, in: {evaluation: evaluate-ten}}

  # 0 against the rest, trained as in the paper, and under noise.
  split: {use: split-images, in: {data: digits}, with: {positive: 0, negative: rest}}
  model:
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
  mild:  {use: evaluate-transform, in: &both {model: model, data: split}, with: {pump_noise: 0.3, detuning: 0.1}}
  harsh: {use: evaluate-transform, in: *both, with: {pump_noise: 0.6, detuning: 0.3}}

  # Each imperfection alone.
  pump:     {use: evaluate-transform, in: *both, sweep: {pump_noise: [0, 0.3, 0.6, 1]}}
  image:    {use: evaluate-transform, in: *both, sweep: {image_noise: [0, 0.3, 0.6, 1]}}
  levels:   {use: evaluate-transform, in: *both, sweep: {levels: [2, 4, 8, 16]}}
  detuning: {use: evaluate-transform, in: *both, sweep: {detuning: [0, 0.1, 0.3, 0.6]}}
  coupling: {use: evaluate-transform, in: *both, sweep: {coupling_disorder: [0, 0.2, 0.5, 1]}}
  loss:     {use: evaluate-transform, in: *both, sweep: {loss_disorder: [0, 0.2, 0.5, 1]}}

  by-pump:     {use: summarise, in: {points: pump}}
  by-image:    {use: summarise, in: {points: image}}
  by-levels:   {use: summarise, in: {points: levels}}
  by-detuning: {use: summarise, in: {points: detuning}}
  by-coupling: {use: summarise, in: {points: coupling}}
  by-loss:     {use: summarise, in: {points: loss}}
  fig-noise:
    use: plot-sweep
    in: {summaries: [by-pump, by-image, by-levels, by-detuning, by-coupling, by-loss]}
    with:
      x_label: [Pump noise, Image noise, Modulator levels, "Detuning / κ", Coupling disorder, Loss disorder]
      y_label: Test accuracy
      series: [Plain, Trained under noise]

  # The paper's classifier above threshold, read by a detector.
  paper-model:    {use: optimise-transform, in: {data: split}}
  paper-evaluate: {use: evaluate-transform, in: {model: paper-model, data: split}}
  emission:       {use: simulate-emission, in: {evaluation: paper-evaluate}}
  fig-emission:   {use: plot-emission, in: {emission: emission}}
