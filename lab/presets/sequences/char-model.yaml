# A GRU that learns to write like Jane Austen, a character at a time.
task: language_model
data:
  source: persuasion
  length: 64
  split: {validation: 0.05, test: 0.1}
model:
  layers:
    - {type: Embedding, name: letters, output_dim: 32}
    - {type: GRU, name: gru, units: 256, return_sequences: true}
    - {type: Dropout, name: drop, rate: 0.1}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 6e-3, global_clipnorm: 1}
  schedule: {type: CosineDecay}
  epochs: 8
  batch_size: 32
