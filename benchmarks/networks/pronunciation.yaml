# The preset, larger, with more dropout, and for longer.
task: seq2seq
data:
  source: pronunciations
  split: {validation: 0.05, test: 0.1}
model:
  parts:
    encoder:
      - {type: Embedding, output_dim: 48}
      - {type: Dropout, rate: 0.1}
      - {type: GRU, units: 128, bidirectional: true, return_sequences: true}
      - {type: Dropout, rate: 0.2}
    decoder:
      - {type: Embedding, output_dim: 48}
      - {type: GRU, units: 160, return_sequences: true}
      - {type: CrossAttention, key_dim: 64, num_heads: 2}
      - {type: Dense, units: 192, activation: tanh}
      - {type: Dropout, rate: 0.3}
      - {type: Output}
training:
  optimizer: {type: AdamW, learning_rate: 4e-3, weight_decay: 0.1, global_clipnorm: 1}
  schedule: {type: CosineDecay}
  objective: val_exact_match
  epochs: 24
  batch_size: 64
