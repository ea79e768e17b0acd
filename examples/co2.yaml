# A forecast, one week ahead. The series drifts, so the network reads and predicts changes.
task: forecast
data: {source: co2, target: co2, time: date, window: 52, split: {test: 0.2}}
model:
  layers:
    - {type: Flatten}
    - {type: Dense, units: 64, activation: relu}
    - {type: Output}
training: {epochs: 100, patience: 20}
