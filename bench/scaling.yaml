# Every kind but the instrument's, with few epochs, for the part "scaling" of bench/run, which fills in the sizes.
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

  few-patterns: {use: perlin-patterns, with: {count: $few}}
  few-shots:    {use: acquire, in: {device: device, patterns: few-patterns}}
  few-modes:    {use: preprocess, in: {shots: few-shots}}
  gain:         {use: fit-gain-model, in: {data: few-modes}}
  gain-design:  {use: design-patterns, in: {model: gain}, with: {targets: singles}}
  refined:      {use: refine-patterns, in: {device: device, model: gain, design: gain-design}, with: {shots: $few}}

  digits:     {use: load-images, with: {file: digits.csv}}
  split:      {use: split-images, in: {data: digits}}
  model:      {use: optimise-transform, in: {data: split}, with: {epochs: 1}}
  evaluate:   {use: evaluate-transform, in: {model: model, data: split}}
  split-ten:  {use: split-classes, in: {data: digits}}
  committee:  {use: optimise-committee, in: {data: split-ten}, with: {epochs: 1, rows: 4, cols: 4}}
  ten:        {use: evaluate-committee, in: {model: committee, data: split-ten}, with: {chips: 1}}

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
