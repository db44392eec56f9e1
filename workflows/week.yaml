# A week at the bench, on a virtual instrument. Run it a day at a time, as in
#   laseflow run week curve --measure
# For your own table, take a copy with `laseflow init my-chip --from week`. Give both instrument
# steps your bridge's command, without `simulated`, and set rows and cols.
name: week
params:
  rows: 20
  cols: 24
  settings: {power: 1, exposure: 1.3}  # as `curve` advises
steps:
  device:
    use: instrument
    with: {command: [laseflow, bridge, virtual, --state, measurements/virtual-age], sample: chip-1, simulated: true}

  # Monday: a threshold curve under uniform pump says which power and exposure to take. Then the first shots.
  sweep:    {use: acquire, in: {device: device}, with: {settings: {power: [0, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 0.8, 1, 1.2, 1.5]}}}
  lines:    {use: preprocess, in: {shots: sweep}}
  curve:    {use: fit-thresholds, in: {data: lines}}
  patterns: {use: perlin-patterns, with: {count: 600, rows: $rows, cols: $cols}}
  monday:   {use: acquire, in: {device: device, patterns: patterns}, with: {settings: $settings}}
  look:     {use: plot-shots, in: {shots: monday}, with: {numbers: [2, 600]}}
  modes:    {use: preprocess, in: {shots: monday}}
  model:    {use: fit-gain-model, in: {data: modes}}

  # Tuesday: does the model hold on new shots? If so, learn from both days.
  more:       {use: perlin-patterns, with: {count: 400, rows: $rows, cols: $cols, seed: 2}}
  tuesday:    {use: acquire, in: {device: device, patterns: more}, with: {settings: $settings}}
  holds:      {use: predict, in: {model: model, patterns: tuesday}}
  both:       {use: join-shots, in: {shots: [monday, tuesday]}}
  both-modes: {use: preprocess, in: {shots: both}}
  better:     {use: fit-gain-model, in: {data: both-modes}}
  gallery:    {use: plot-gallery, in: {profiles: better}}

  # Wednesday: let the model choose its patterns, and stop when it is sure enough. Compare the days.
  rounds:       {use: acquire-rounds, in: {device: device}, with: {rows: $rows, cols: $cols, settings: $settings, shots: 600, uncertainty: 0.15}}
  rounds-modes: {use: preprocess, in: {shots: rounds}}
  rounds-model: {use: fit-gain-model, in: {data: rounds-modes}}
  compare:      {use: compare-models, in: {first: model, second: rounds-model}, with: {names: [Monday, Wednesday]}}

  # Thursday: a grey pattern for each mode, refined on the laser.
  design:  {use: design-patterns, in: {model: better}, with: {targets: singles, levels: 256}}
  refined: {use: refine-patterns, in: {device: device, model: better, design: design}, with: {shots: 200}}
  control: {use: evaluate-control, in: {device: device, design: refined}}
  spectra: {use: plot-single-modes, in: {control: control}}
  images:  {use: export-patterns, in: {design: refined}, with: {dmd: dlp7000, grey: dither}}

  # Friday: somebody has knocked the table. Find the chip again, and design anew.
  moved:
    use: instrument
    with: {command: [laseflow, bridge, virtual, --state, measurements/virtual-age, --down, 1.6, --right, -2.3], sample: chip-1-moved, simulated: true}
  spoilt:    {use: evaluate-control, in: {device: moved, design: refined}}
  found:     {use: register-sample, in: {device: moved, model: better}}
  redesign:  {use: design-patterns, in: {model: found}, with: {targets: singles, levels: 256}}
  recovered: {use: evaluate-control, in: {device: moved, design: redesign}}
