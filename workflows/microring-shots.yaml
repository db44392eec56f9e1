# How many shots does the paper's method need? The spectral network's accuracy and the
# quality of its unfolded profiles against the number of shots, on three simulated arrays.
name: microring-shots
steps:
  device: {use: microring-array, sweep: {seed: [1, 2, 3]}}
  patterns:
    use: perlin-patterns
    sweep: {seed: {same_as: device}, count: [500, 1000, 2000, 4000, 7000]}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
  modes:    {use: preprocess, in: {shots: shots}}
  sn:       {use: train-sn, in: {data: modes}}
  accuracy: {use: evaluate-sn, in: {model: sn, data: modes}}
  profiles: {use: unfold, in: {model: sn}}
  quality:  {use: score-profiles, in: {device: device, profiles: profiles}}

  accuracy-table: {use: summarise, in: {points: accuracy}, with: {metrics: [accuracy, linear_accuracy, always_off_accuracy]}}
  quality-table:  {use: summarise, in: {points: quality}, with: {metrics: [profile_cosine_median, profile_cosine_min]}}
  fig-shots:
    use: plot-sweep
    in: {summaries: [accuracy-table, quality-table]}
    with: {x_scale: log, x_label: Shots, metrics: [accuracy, profile_cosine_median], y_label: [SN test accuracy, Median cosine to the true profile]}
