# Spells out strings of spoken digits, a letter at a time.
task: ctc
data: {source: strings}
model:
  layers:
    - {type: Conv1D, filters: 96, kernel_size: 5, strides: 2, padding: same, activation: relu}
    - {type: Conv1D, filters: 96, kernel_size: 5, padding: same, activation: relu}
    - {type: Dropout, rate: 0.1}
    - {type: GRU, units: 96, bidirectional: true, return_sequences: true}
    - {type: Dropout, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 4e-3, global_clipnorm: 1}
  schedule: {type: CosineDecay}
  epochs: 8
  batch_size: 16
