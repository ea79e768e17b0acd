# AlexNet (2012) as one tower, for 227×227 pictures and 1,000 classes.
model:
  input: [227, 227, 3]
  layers:
    - {type: Conv2D, name: conv1, filters: 96, kernel_size: 11, strides: 4, activation: relu}
    - {type: LocalResponseNormalization, name: norm1}
    - {type: MaxPooling2D, name: pool1, pool_size: 3, strides: 2}
    - {type: Conv2D, name: conv2, filters: 256, kernel_size: 5, padding: same, activation: relu}
    - {type: LocalResponseNormalization, name: norm2}
    - {type: MaxPooling2D, name: pool2, pool_size: 3, strides: 2}
    - {type: Conv2D, name: conv3, filters: 384, kernel_size: 3, padding: same, activation: relu}
    - {type: Conv2D, name: conv4, filters: 384, kernel_size: 3, padding: same, activation: relu}
    - {type: Conv2D, name: conv5, filters: 256, kernel_size: 3, padding: same, activation: relu}
    - {type: MaxPooling2D, name: pool3, pool_size: 3, strides: 2}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 4096, activation: relu}
    - {type: Dropout, name: drop1, rate: 0.5}
    - {type: Dense, name: fc2, units: 4096, activation: relu}
    - {type: Dropout, name: drop2, rate: 0.5}
    - {type: Output, name: head, units: 1000, activation: softmax}
training:
  optimizer: {type: SGD, learning_rate: 0.01, momentum: 0.9}
