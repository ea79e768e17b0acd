# 32 5×5 filters on 28×28×192 take 120 million MACs.
model:
  input: [28, 28, 192]
  layers:
    - {type: Conv2D, name: conv, filters: 32, kernel_size: 5, padding: same, activation: relu}
