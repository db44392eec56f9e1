# How the SN's depth bears on its accuracy and on the gain profiles that unfold from it. The laser is simulated.
steps:
  device:   {use: microring-array, with: {seed: 1}}
  patterns: {use: perlin-patterns, with: {count: 7000, rows: 26, cols: 30}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
  modes:    {use: preprocess, in: {shots: shots}}
  sn:
    use: train-sn
    in: {data: modes}
    sweep:
      seed: [1, 2, 3]
      layers: [[], [1024], [1024, 64], [1024, 64, 64], [1024, 64, 64, 64, 64], [1024, 64, 64, 64, 64, 64, 64, 64]]
  profiles: {use: unfold, in: {model: sn}}
  score:    {use: score-profiles, in: {device: device, profiles: profiles}}
  accuracy: {use: summarise, in: {points: sn}, with: {metrics: validation_accuracy}}
  cosines:  {use: summarise, in: {points: score}, with: {metrics: [profile_cosine_median, profile_cosine_min]}}
