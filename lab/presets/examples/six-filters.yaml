# Six 5×5 filters make 4,704 outputs from 456 parameters.
model:
  input: [32, 32, 3]
  layers:
    - {type: Conv2D, name: conv, filters: 6, kernel_size: 5, activation: relu}
    - {type: Flatten, name: flat}
