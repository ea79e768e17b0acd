# Self-attention among the rows of each Fashion-MNIST picture, with skips.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, name: rows, target_shape: [28, -1]}
    - {type: Conv1D, name: embed, filters: 48, kernel_size: 3, padding: same, activation: relu}
    - {type: MultiHeadAttention, name: attend, num_heads: 2, key_dim: 16}
    - {type: Add, name: skip, inputs: [attend, embed]}
    - {type: LayerNormalization, name: norm}
    - {type: Flatten, name: flat}
    - {type: Dropout, name: drop, rate: 0.3}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 2e-3}
  epochs: 12
  batch_size: 64
