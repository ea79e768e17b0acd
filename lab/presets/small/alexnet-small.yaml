# AlexNet's layers, narrow and with a gentler first stride, on Fashion-MNIST.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Conv2D, name: conv1, filters: 24, kernel_size: 5, strides: 2, padding: same, activation: relu}
    - {type: LocalResponseNormalization, name: norm1}
    - {type: MaxPooling2D, name: pool1, pool_size: 3, strides: 2, padding: same}
    - {type: Conv2D, name: conv2, filters: 48, kernel_size: 5, padding: same, activation: relu}
    - {type: LocalResponseNormalization, name: norm2}
    - {type: MaxPooling2D, name: pool2, pool_size: 3, strides: 2, padding: same}
    - {type: Conv2D, name: conv3, filters: 64, kernel_size: 3, padding: same, activation: relu}
    - {type: Conv2D, name: conv4, filters: 64, kernel_size: 3, padding: same, activation: relu}
    - {type: Conv2D, name: conv5, filters: 48, kernel_size: 3, padding: same, activation: relu}
    - {type: MaxPooling2D, name: pool3, pool_size: 3, strides: 2, padding: same}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 256, activation: relu}
    - {type: Dropout, name: drop1, rate: 0.2}
    - {type: Dense, name: fc2, units: 256, activation: relu}
    - {type: Dropout, name: drop2, rate: 0.2}
    - {type: Output, name: head}
training:
  optimizer: {type: Adam, learning_rate: 1e-3}
  epochs: 20
  batch_size: 64
