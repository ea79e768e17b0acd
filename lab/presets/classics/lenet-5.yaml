# LeNet-5 (1998), for 32×32 grey digits.
model:
  input: [32, 32, 1]
  layers:
    - {type: Conv2D, name: conv1, filters: 6, kernel_size: 5, activation: tanh}
    - {type: AveragePooling2D, name: pool1}
    - {type: Conv2D, name: conv2, filters: 16, kernel_size: 5, activation: tanh}
    - {type: AveragePooling2D, name: pool2}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 120, activation: tanh}
    - {type: Dense, name: fc2, units: 84, activation: tanh}
    - {type: Output, name: head, units: 10, activation: softmax}
