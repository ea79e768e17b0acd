# Not used in tuning.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, target_shape: [56, 14]}
    - {type: GRU, units: 32, bidirectional: true, return_sequences: true}
    - {type: SimpleRNN, units: 48}
    - {type: Output}
training: {epochs: 5, batch_size: 32}
