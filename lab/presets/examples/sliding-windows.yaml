# That classifier, rewritten: on 16×16 it scores four windows in one pass.
model:
  input: [16, 16, 3]
  layers:
    - {type: Conv2D, name: conv, filters: 16, kernel_size: 5, activation: relu}
    - {type: MaxPooling2D, name: pool}
    - {type: Conv2D, name: fc1, filters: 400, kernel_size: 5, activation: relu}
    - {type: Conv2D, name: fc2, filters: 400, kernel_size: 1, activation: relu}
    - {type: Conv2D, name: head, filters: 4, kernel_size: 1, activation: softmax}
