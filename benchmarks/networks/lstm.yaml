data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, target_shape: [28, 28]}
    - {type: LSTM, name: hidden, units: 64}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output}
training: {epochs: 5, batch_size: 64}
