# A classifier of 14×14 windows, whose dense layers can be rewritten as convolutions.
model:
  input: [14, 14, 3]
  layers:
    - {type: Conv2D, name: conv, filters: 16, kernel_size: 5, activation: relu}
    - {type: MaxPooling2D, name: pool}
    - {type: Flatten, name: flat}
    - {type: Dense, name: fc1, units: 400, activation: relu}
    - {type: Dense, name: fc2, units: 400, activation: relu}
    - {type: Output, name: head, units: 4, activation: softmax}
