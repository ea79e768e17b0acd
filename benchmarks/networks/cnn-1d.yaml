data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, target_shape: [28, 28]}
    - {type: Conv1D, filters: 64, kernel_size: 5, activation: relu}
    - {type: MaxPooling1D}
    - {type: Conv1D, filters: 64, kernel_size: 3, activation: relu}
    - {type: GlobalAveragePooling1D}
    - {type: Output}
training: {epochs: 5, batch_size: 64}
