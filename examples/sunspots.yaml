# A forecast, one year ahead, from very little data.
task: forecast
data: {source: sunspots, target: sunspots, time: year, window: 9, split: {test: 0.2}}
model:
  layers:
    - {type: Flatten}
    - {type: Dense, units: 128, activation: relu, kernel_regularizer: {l2: 3e-3}}
    - {type: Output}
training: {epochs: 300, batch_size: 16, patience: 40}
