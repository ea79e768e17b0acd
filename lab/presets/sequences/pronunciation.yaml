# An encoder and a decoder with attention, which turn spelling into pronunciation.
task: seq2seq
data:
  source: pronunciations
  split: {validation: 0.05, test: 0.1}
model:
  parts:
    encoder:
      - {type: Embedding, name: letters, output_dim: 32}
      - {type: GRU, name: reader, units: 96, bidirectional: true, return_sequences: true}
    decoder:
      - {type: Embedding, name: sounds, output_dim: 32}
      - {type: GRU, name: writer, units: 128, return_sequences: true}
      - {type: CrossAttention, name: attention, key_dim: 96}
      - {type: Dense, name: hidden, units: 128, activation: tanh}
      - {type: Dropout, name: drop, rate: 0.1}
      - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 5e-3, global_clipnorm: 1}
  schedule: {type: CosineDecay}
  objective: val_exact_match
  epochs: 8
  batch_size: 64
