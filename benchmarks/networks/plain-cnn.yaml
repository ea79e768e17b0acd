data: {source: fashion-mnist, image_size: 48}
model:
  layers:
    - {type: Conv2D, filters: 16, kernel_size: 5, strides: 2, activation: relu}
    - {type: Conv2D, filters: 32, kernel_size: 3, activation: relu}
    - {type: MaxPooling2D}
    - {type: Conv2D, filters: 64, kernel_size: 3, activation: relu}
    - {type: GlobalAveragePooling2D}
    - {type: Output}
training: {epochs: 5, batch_size: 32}
