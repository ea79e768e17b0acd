# Ten 3×3×3 filters have 280 parameters, at any input size.
model:
  input: [64, 64, 3]
  layers:
    - {type: Conv2D, name: conv, filters: 10, kernel_size: 3, activation: relu}
