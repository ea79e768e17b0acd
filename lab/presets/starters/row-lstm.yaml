# An LSTM that reads each Fashion-MNIST picture row by row.
name: row-lstm
data:
  source: fashion-mnist
model:
  layers:
    - {type: Reshape, name: rows, target_shape: [28, 28]}
    - {type: LSTM, name: lstm, units: 96}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3, global_clipnorm: 1}
  epochs: 20
  batch_size: 64
sweep:
  trials: 12
  space:
    training.optimizer.learning_rate: {low: 5e-4, high: 2e-2, scale: log}
    model.layers.lstm.units: {values: [32, 64, 96]}
