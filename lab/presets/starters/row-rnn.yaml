# A plain recurrent network that reads each Fashion-MNIST picture row by row.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, name: rows, target_shape: [28, -1]}
    - {type: SimpleRNN, name: rnn, units: 96}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 1e-3, global_clipnorm: 1}
  epochs: 20
  batch_size: 64
