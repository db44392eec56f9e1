# fill.yaml
steps:
  patterns: {use: perlin-patterns, with: {count: 100}}
  fill:     {use: fill, in: {patterns: patterns}, with: {above: 0.55}}
