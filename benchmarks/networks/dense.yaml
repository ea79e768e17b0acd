data: {source: fashion-mnist}
model:
  layers:
    - {type: Flatten}
    - {type: Dense, name: hidden, units: 256, activation: relu}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Dense, units: 128, activation: relu}
    - {type: Output}
training: {epochs: 5, batch_size: 64}
