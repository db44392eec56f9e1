# How the SN's depth bears on its accuracy, and on the gain profiles that unfold from it. The laser is simulated.
# Each depth gets the rate and the penalty that do best on the validation shots.
steps:
  device:   {use: microring-array, with: {seed: 1}}
  patterns: {use: perlin-patterns, with: {count: 7000, rows: 26, cols: 30}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
  modes:    {use: preprocess, in: {shots: shots}}
  sn:
    use: train-sn
    in: {data: modes}
    sweep:
      layers: [[], [1024, 64], [1024, 64, 64, 64], [1024, 64, 64, 64, 64, 64, 64, 64]]
      rate: [0.003, 0.01, 0.03]
      penalty: [3.5e-6, 3.5e-5, 3.5e-4]
  best:     {use: pick-best, in: {points: sn}, with: {highest: validation_accuracy}, sweep: {layers: {same_as: sn}}}
  profiles: {use: unfold, in: {model: best}}
  score:    {use: score-profiles, in: {device: device, profiles: profiles}}
  test:     {use: evaluate-sn, in: {model: best, data: modes}}
  accuracy: {use: summarise, in: {points: test}, with: {metrics: accuracy}}
  cosines:  {use: summarise, in: {points: score}, with: {metrics: [profile_cosine_median, profile_cosine_min]}}
