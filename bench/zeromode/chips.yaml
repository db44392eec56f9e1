# 0 against the rest at delta = 0.1 on 20 imperfect chips, over three seeds, each with
# its own split, start and chips.
name: zeromode-chips
steps:
  digits: {use: load-images}
  split:  {use: split-images, in: {data: digits}, sweep: {seed: [1, 2, 3]}}

  # The paper's array, trained plainly and under noise.
  model:
    use: optimise-transform
    in: {data: split}
    with: {delta: 0.1}
    sweep:
      seed: &seed {same_as: split}
      together:
        pump_noise: [0, 0.6]
        detuning:   [0, 0.3]
        steepness:  [40, 6]
        jitter:     [0.4, 0.2]
        epochs:     [30, 60]
  both:
    use: evaluate-transform
    in: &paper {model: model, data: split}
    sweep: &both {seed: *seed, together: {pump_noise: [0.3, 0.6], detuning: [0.1, 0.3]}}
  table: {use: summarise, in: {points: both}}

  # An array with a single, widely spread zero mode.
  large-model:
    use: optimise-transform
    in: {data: split}
    with: {rows: 11, cols: 13, delta: 0.1, pump_noise: 0.6, detuning: 0.3, steepness: 8, jitter: 0.2, rate: 0.03}
    sweep: {seed: *seed}
  large-both:  {use: evaluate-transform, in: {model: large-model, data: split}, sweep: *both}
  large-table: {use: summarise, in: {points: large-both}}

  # Each imperfection alone.
  pump:     {use: evaluate-transform, in: *paper, sweep: {seed: *seed, pump_noise: [0, 0.3, 0.6, 1, 1.5]}}
  image:    {use: evaluate-transform, in: *paper, sweep: {seed: *seed, image_noise: [0, 0.3, 0.6, 1, 1.5]}}
  levels:   {use: evaluate-transform, in: *paper, sweep: {seed: *seed, levels: [2, 3, 4, 8, 16]}}
  detuning: {use: evaluate-transform, in: *paper, sweep: {seed: *seed, detuning: [0, 0.1, 0.2, 0.3, 0.6]}}
  coupling: {use: evaluate-transform, in: *paper, sweep: {seed: *seed, coupling_disorder: [0, 0.1, 0.2, 0.5, 1]}}
  loss:     {use: evaluate-transform, in: *paper, sweep: {seed: *seed, loss_disorder: [0, 0.1, 0.2, 0.5, 1]}}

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
