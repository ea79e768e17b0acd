# From 39×39×3 to 7×7×40, with strides.
model:
  input: [39, 39, 3]
  layers:
    - {type: Conv2D, name: conv1, filters: 10, kernel_size: 3, activation: relu}
    - {type: Conv2D, name: conv2, filters: 20, kernel_size: 5, strides: 2, activation: relu}
    - {type: Conv2D, name: conv3, filters: 40, kernel_size: 5, strides: 2, activation: relu}
    - {type: Flatten, name: flat}
