# Not used in tuning.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Flatten}
    - {type: Dense, units: 1024, activation: relu}
    - {type: BatchNormalization, momentum: 0.9}
    - {type: Dense, units: 1024, activation: relu}
    - {type: Output}
training: {epochs: 5, batch_size: 256}
