# VGG-16's layers, narrow and with batch normalisation, on Fashion-MNIST.
data: {source: fashion-mnist}
model:
  layers:
    - {type: ConvBlock, name: conv1, filters: 8, repeat: 2}
    - {type: MaxPooling2D, name: pool1, padding: same}
    - {type: ConvBlock, name: conv2, filters: 16, repeat: 2}
    - {type: MaxPooling2D, name: pool2, padding: same}
    - {type: ConvBlock, name: conv3, filters: 32, repeat: 3}
    - {type: MaxPooling2D, name: pool3, padding: same}
    - {type: ConvBlock, name: conv4, filters: 48, repeat: 3}
    - {type: MaxPooling2D, name: pool4, padding: same}
    - {type: ConvBlock, name: conv5, filters: 48, repeat: 3}
    - {type: MaxPooling2D, name: pool5, padding: same}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 128, activation: relu}
    - {type: Dropout, name: drop1, rate: 0.1}
    - {type: Dense, name: fc2, units: 128, activation: relu}
    - {type: Dropout, name: drop2, rate: 0.1}
    - {type: Output, name: head}
training:
  optimizer: {type: Adam, learning_rate: 2e-3}
  epochs: 15
  batch_size: 64
