# LeNet-5 itself on Fashion-MNIST, padded to its 32×32.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Conv2D, name: conv1, filters: 6, kernel_size: 5, padding: 2, activation: tanh}
    - {type: AveragePooling2D, name: pool1}
    - {type: Conv2D, name: conv2, filters: 16, kernel_size: 5, activation: tanh}
    - {type: AveragePooling2D, name: pool2}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 120, activation: tanh}
    - {type: Dense, name: fc2, units: 84, activation: tanh}
    - {type: Output, name: head}
training:
  optimizer: {type: Adam, learning_rate: 2e-3}
  epochs: 30
  batch_size: 64
