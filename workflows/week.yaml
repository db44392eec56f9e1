# A week at the bench, on a virtual instrument. Run it a day at a time, as in
#   laseflow run week curve --measure
# For your own table, take a copy with `laseflow init my-chip --from week`. Give both instrument
# steps your bridge's command, without `simulated`, and set rows and cols.
name: week
title: A week at the bench
description: |
  We find the threshold of a multimode laser, learn where each of its modes takes its gain, and design pump patterns
  that make single modes lase alone. Then the sample moves, and we find it again. As shipped,
  this workflow runs on a virtual instrument.
credits:
  - >
    This workflow comes from laseflow's "A week at the bench".

results:
  Where does it lase?: [curve.threshold, curve.suggested_pump, curve.expected_modes]
  Does Monday's model hold on Tuesday?: [holds.accuracy, holds.height_error]
  Can single modes be made to lase alone?:
    compare:
      Thursday: control
      After the knock: spoilt
      Designed anew: recovered
    metrics: [single_10db, smsr_median_db, smsr_best_db]

params:
  rows: 20
  cols: 24
  settings: {power: 1, exposure: 1.3}  # as `curve` advises
steps:
  device:
    use: instrument
    with: {command: [laseflow, bridge, virtual, --state, measurements/virtual-age], sample: chip-1, simulated: true}

  # Monday: a threshold curve under uniform pump says which power and exposure to take. Then the first shots.
  sweep: {use: acquire, in: {device: device}, with: {settings: {power: [0, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 0.8, 1, 1.2, 1.5]}}}
  lines: {use: preprocess, in: {shots: sweep}}
  curve:
    description: On Monday, fit the threshold under uniform pump, and choose a power and an exposure.
    use: fit-thresholds
    in: {data: lines}
  patterns: {use: perlin-patterns, with: {count: 600, rows: $rows, cols: $cols}}
  monday:   {use: acquire, in: {device: device, patterns: patterns}, with: {settings: $settings}}
  look:     {use: plot-shots, in: {shots: monday}, with: {numbers: [2, 600]}}
  modes:    {use: preprocess, in: {shots: monday}}
  model:
    description: Fit a gain model to the first random patterns.
    use: fit-gain-model
    in: {data: modes}

  # Tuesday: does the model hold on new shots? If so, learn from both days.
  more:    {use: perlin-patterns, with: {count: 400, rows: $rows, cols: $cols, seed: 2}}
  tuesday: {use: acquire, in: {device: device, patterns: more}, with: {settings: $settings}}
  holds:
    description: On Tuesday, check that model on new shots.
    use: predict
    in: {model: model, patterns: tuesday}
  both:       {use: join-shots, in: {shots: [monday, tuesday]}}
  both-modes: {use: preprocess, in: {shots: both}}
  better:
    description: Fit it again to both days.
    use: fit-gain-model
    in: {data: both-modes}
  gallery: {use: plot-gallery, in: {profiles: better}}

  # Wednesday: let the model choose its patterns, and stop when it is sure enough. Compare the days.
  rounds:
    description: On Wednesday, let a model choose its own patterns until it is sure enough.
    use: acquire-rounds
    in: {device: device}
    with: {rows: $rows, cols: $cols, settings: $settings, shots: 600, uncertainty: 0.15}
  rounds-modes: {use: preprocess, in: {shots: rounds}}
  rounds-model: {use: fit-gain-model, in: {data: rounds-modes}}
  compare:
    description: Compare that model with Monday's.
    use: compare-models
    in: {first: model, second: rounds-model}
    with: {names: [Monday, Wednesday]}

  # Thursday: a grey pattern for each mode, refined on the laser.
  design: {use: design-patterns, in: {model: better}, with: {targets: singles, levels: 256}}
  refined:
    description: On Thursday, design a grey pattern for each mode, and refine it on the laser.
    use: refine-patterns
    in: {device: device, model: better, design: design}
    with: {shots: 200}
  control:
    description: Measure how far those patterns suppress the other modes.
    use: evaluate-control
    in: {device: device, design: refined}
  spectra: {use: plot-single-modes, in: {control: control}}
  images:  {use: export-patterns, in: {design: refined}, with: {dmd: dlp7000, grey: dither}}

  # Friday: somebody has knocked the table. Find the chip again, and design anew.
  moved:
    use: instrument
    with: {command: [laseflow, bridge, virtual, --state, measurements/virtual-age, --down, 1.6, --right, -2.3], sample: chip-1-moved, simulated: true}
  spoilt:
    description: On Friday, fire them again after the sample has moved.
    use: evaluate-control
    in: {device: moved, design: refined}
  found:
    description: Find where the sample now lies.
    use: register-sample
    in: {device: moved, model: better}
  redesign: {use: design-patterns, in: {model: found}, with: {targets: singles, levels: 256}}
  recovered:
    description: Fire patterns that were designed for its new place.
    use: evaluate-control
    in: {device: moved, design: redesign}
