# A GRU that reads the rows both downwards and upwards.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, name: rows, target_shape: [28, -1]}
    - {type: GRU, name: gru, units: 64, bidirectional: true}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3, global_clipnorm: 1}
  epochs: 20
  batch_size: 64
