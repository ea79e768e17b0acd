# The same through sixteen 1×1 filters takes a tenth.
model:
  input: [28, 28, 192]
  layers:
    - {type: Conv2D, name: bottleneck_1, filters: 16, kernel_size: 1, activation: relu}
    - {type: Conv2D, name: conv, filters: 32, kernel_size: 5, padding: same, activation: relu}
