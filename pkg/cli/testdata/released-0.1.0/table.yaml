steps:
  device:   {use: instrument, with: {command: [python3, mock.py], sample: chip}}
  patterns: {use: perlin-patterns, with: {count: 6, rows: 2, cols: 3}}
  shots:    {use: acquire, in: {device: device, patterns: patterns}}
