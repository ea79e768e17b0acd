# VGG-16 (2014), for 224×224 pictures and 1,000 classes.
model:
  input: [224, 224, 3]
  layers:
    - {type: Conv2D, name: conv1, filters: 64, kernel_size: 3, padding: same, activation: relu, repeat: 2}
    - {type: MaxPooling2D, name: pool1}
    - {type: Conv2D, name: conv2, filters: 128, kernel_size: 3, padding: same, activation: relu, repeat: 2}
    - {type: MaxPooling2D, name: pool2}
    - {type: Conv2D, name: conv3, filters: 256, kernel_size: 3, padding: same, activation: relu, repeat: 3}
    - {type: MaxPooling2D, name: pool3}
    - {type: Conv2D, name: conv4, filters: 512, kernel_size: 3, padding: same, activation: relu, repeat: 3}
    - {type: MaxPooling2D, name: pool4}
    - {type: Conv2D, name: conv5, filters: 512, kernel_size: 3, padding: same, activation: relu, repeat: 3}
    - {type: MaxPooling2D, name: pool5}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 4096, activation: relu}
    - {type: Dropout, name: drop1, rate: 0.5}
    - {type: Dense, name: fc2, units: 4096, activation: relu}
    - {type: Dropout, name: drop2, rate: 0.5}
    - {type: Output, name: head, units: 1000, activation: softmax}
training:
  optimizer: {type: SGD, learning_rate: 0.01, momentum: 0.9}
