# Every kind but those of sweeps, with few epochs, for the part "scaling" of bench/run, which fills in the sizes.
# A step named few-… only feeds others. A comment after a step goes into the name of its row.
name: scaling
steps:
  device:   {use: microring-array}
  patterns: {use: perlin-patterns, with: {count: $shots}}
  fired:    {use: acquire, in: {device: device, patterns: patterns}}
  shots:    {use: import-shots, with: {patterns: shots.h5, spectra: shots.h5}}
  modes:    {use: preprocess, in: {shots: fired}}
  sn:       {use: train-sn, in: {data: modes}, with: {epochs: 1}}
  accuracy: {use: evaluate-sn, in: {model: sn, data: modes}}
  profiles: {use: unfold, in: {model: sn}}
  tnn:      {use: train-tnn, in: {model: sn, data: modes}, with: {epochs: 1}}
  design:   {use: design-patterns, in: {model: tnn}}
  control:  {use: evaluate-control, in: {device: device, design: design}}
  dmd:      {use: export-patterns, in: {design: design}, with: {dmd: dlp4500}}
  modes-score:    {use: score-modes, in: {device: device, data: modes}}
  profiles-score: {use: score-profiles, in: {device: device, profiles: profiles}}
  predicted:      {use: predict, in: {model: sn, patterns: fired}}  # a network
  read-patterns:  {use: import-patterns, with: {patterns: shots.h5}}
  more-patterns:  {use: perlin-patterns, with: {count: 1000, seed: 2}}  # 1000
  few-more:       {use: acquire, in: {device: device, patterns: more-patterns}}
  joined:         {use: join-shots, in: {shots: [fired, few-more]}}

  glance: {use: python, in: {shots: fired}, with: {script: glance.py}}  # reads the shots' axis
  dark:   {use: python, in: {shots: fired}, with: {script: dark.py, gives: shots}}  # changes their spectra
  passed: {use: command, in: {shots: fired}, with: {command: [sh, -c, 'cd "$$LASEFLOW_STEP" && mv inputs/shots.h5 result.h5'], gives: shots}}  # returns them

  few-patterns: {use: perlin-patterns, with: {count: $few}}
  few-shots:    {use: acquire, in: {device: device, patterns: few-patterns}}
  few-modes:    {use: preprocess, in: {shots: few-shots}}
  gain:         {use: fit-gain-model, in: {data: few-modes}}
  gain-design:  {use: design-patterns, in: {model: gain}, with: {targets: singles}}  # gain model
  refined:      {use: refine-patterns, in: {device: device, model: gain, design: gain-design}, with: {shots: $few}}
  holds:        {use: predict, in: {model: gain, patterns: fired}}  # gain model
  few-designed: {use: acquire, in: {device: device, patterns: gain-design}}
  scored:       {use: evaluate-shots, in: {design: gain-design, shots: few-designed}}
  registered:   {use: register-sample, in: {device: device, model: gain}}
  compared:     {use: compare-models, in: {first: gain, second: registered}}
  rounds:       {use: acquire-rounds, in: {device: device}, with: {shots: 300}}  # 300 shots

  # These are fired through the protocol, with the record and the live page.
  bridge:    {use: instrument, with: {command: [laseflow, bridge, virtual], sample: bench, simulated: true}}
  curve:     {use: acquire, in: {device: bridge}, with: {count: $repeats, settings: {power: [0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.2]}}}  # instrument, watched
  few-lines: {use: preprocess, in: {shots: curve}}
  lasing:    {use: fit-thresholds, in: {data: few-lines}}

  digits:     {use: load-images, with: {file: digits.csv}}
  split:      {use: split-images, in: {data: digits}}
  model:      {use: optimise-transform, in: {data: split}, with: {epochs: 1}}
  evaluate:   {use: evaluate-transform, in: {model: model, data: split}}
  split-ten:  {use: split-classes, in: {data: digits}}
  committee:  {use: optimise-committee, in: {data: split-ten}, with: {epochs: 1, rows: 4, cols: 4}}
  ten:        {use: evaluate-committee, in: {model: committee, data: split-ten}, with: {chips: 1}}
  array:      {use: lattice, with: {rows: 4, cols: 4}}
  chip:       {use: nanolaser-chip, in: {lattice: array}}
  made:       {use: calibrate-lattice, in: {device: chip, lattice: array}, with: {shots: $repeats}}
  bands:      {use: optimise-bands, in: {data: split-ten, lattice: array}, with: {epochs: 1}}
  named:      {use: evaluate-bands, in: {model: bands, data: split-ten}, with: {chips: 1}}

  # A tenth of the usual images, since each is written to a file or integrated in time.
  few-digits:   {use: load-images, with: {file: few-digits.csv}}
  classified:   {use: classify-images, in: {model: model, data: few-digits}}
  pumps:        {use: export-pumps, in: {classification: classified}}
  few-split:    {use: split-images, in: {data: digits}, with: {test_fraction: 0.025}}
  few-model:    {use: optimise-transform, in: {data: few-split}, with: {epochs: 1}}
  few-evaluate: {use: evaluate-transform, in: {model: few-model, data: few-split}}
  emission:     {use: simulate-emission, in: {evaluation: few-evaluate}}

  fig-array:             {use: plot-array, in: {data: modes, device: device}}
  fig-spectrum:          {use: plot-spectrum, in: {data: modes}}
  fig-drift:             {use: plot-drift, in: {data: modes}}
  fig-training:          {use: plot-training, in: {sn: sn, tnn: tnn}}
  fig-profile:           {use: plot-profile, in: {profiles: gain, device: device}}
  fig-gallery:           {use: plot-gallery, in: {profiles: gain, device: device}}
  fig-similarity:        {use: plot-similarity, in: {profiles: gain}}
  fig-abc:               {use: plot-abc, in: {profiles: gain, device: device}}
  fig-single-modes:      {use: plot-single-modes, in: {control: control, device: device}}
  fig-dual-mode:         {use: plot-dual-mode, in: {control: control, device: device}}
  fig-classification:    {use: plot-classification, in: {evaluation: evaluate}}
  fig-exceptional-point: {use: plot-exceptional-point, in: {evaluation: evaluate}}
  fig-lasing-mode:       {use: plot-lasing-mode, in: {evaluation: evaluate}}
  fig-gaps:              {use: plot-gaps, in: {evaluation: evaluate}}
  fig-confusion:         {use: plot-confusion, in: {evaluation: ten}}
  fig-emission:          {use: plot-emission, in: {emission: emission}}
  fig-cost:              {use: plot-cost, in: {model: model}}
  fig-shots:             {use: plot-shots, in: {shots: fired}}
  fig-tracks:            {use: plot-tracks, in: {shots: fired, data: modes}}
  fig-histogram:         {use: plot, in: {data: fired}, with: {y: spectra, as: histogram}}  # a histogram of the spectra
  fig-lattice:           {use: plot-lattice, in: {lattice: made}}
  fig-bands:             {use: plot-bands, in: {evaluation: named}}
