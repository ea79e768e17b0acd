# Reads lines of handwritten numbers column by column, with CTC.
task: ctc
data: {source: digit-strings}
model:
  layers:
    - {type: Conv1D, name: strokes, filters: 64, kernel_size: 7, strides: 2, padding: same, activation: relu}
    - {type: GRU, name: gru, units: 64, bidirectional: true, return_sequences: true}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 5e-3, global_clipnorm: 1}
  schedule: {type: CosineDecay}
  epochs: 8
  batch_size: 32
