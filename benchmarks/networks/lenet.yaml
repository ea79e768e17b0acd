data: {source: fashion-mnist}
model:
  layers:
    - {type: Conv2D, filters: 6, kernel_size: 5, padding: same, activation: relu}
    - {type: AveragePooling2D, pool_size: 2}
    - {type: Conv2D, filters: 16, kernel_size: 5, activation: relu}
    - {type: AveragePooling2D, pool_size: 2}
    - {type: Flatten}
    - {type: Dense, name: hidden, units: 120, activation: relu}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Dense, units: 84, activation: relu}
    - {type: Output}
training: {epochs: 5, batch_size: 64}
