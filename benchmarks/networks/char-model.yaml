# The preset, larger and for longer.
task: language_model
data:
  source: persuasion
  length: 100
  split: {validation: 0.03, test: 0.1}
model:
  layers:
    - {type: Embedding, output_dim: 32}
    - {type: GRU, units: 320, return_sequences: true}
    - {type: Dropout, rate: 0.25}
    - {type: Output}
training:
  optimizer: {type: AdamW, learning_rate: 6e-3, weight_decay: 0.1, global_clipnorm: 1}
  schedule: {type: CosineDecay}
  epochs: 16
  batch_size: 32
