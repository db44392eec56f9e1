# How narrow must the detector's band be? Test accuracy for 0 against the rest as δ
# grows, over ten seeds, each with its own split and start. The lattice is simulated.
name: zeromode-delta
steps:
  digits: {use: load-images, resources: {local: true}} # too quick for a cluster's job
  split:
    use: split-images
    in: {data: digits}
    with: {positive: 0, negative: rest}
    sweep: {seed: {from: 1, to: 10}}
  model:
    use: optimise-transform
    in: {data: split}
    sweep: {seed: {same_as: split}, delta: [0.001, 0.01, 0.1, 0.3, 1, 3]}
  evaluate: {use: evaluate-transform, in: {model: model, data: split}, resources: {local: true}}

  table: {use: summarise, in: {points: evaluate}, with: {metrics: accuracy}}
  fig-delta:
    use: plot-sweep
    in: {summaries: table}
    with: {x_scale: log, x_label: "Band half-width δ/κ", y_label: Test accuracy}
