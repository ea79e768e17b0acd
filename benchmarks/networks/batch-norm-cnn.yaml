data: {source: fashion-mnist}
model:
  layers:
    - {type: Conv2D, filters: 32, kernel_size: 3, padding: same, use_bias: false}
    - {type: BatchNormalization, momentum: 0.9}
    - {type: Activation, activation: relu}
    - {type: MaxPooling2D}
    - {type: Conv2D, filters: 64, kernel_size: 3, padding: same, use_bias: false}
    - {type: BatchNormalization, momentum: 0.9}
    - {type: Activation, activation: relu}
    - {type: MaxPooling2D}
    - {type: Flatten}
    - {type: Dense, units: 128, activation: relu}
    - {type: Output}
training: {epochs: 5, batch_size: 64}
