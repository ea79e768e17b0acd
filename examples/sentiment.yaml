# Text: the mean of each review's word vectors. Padding is masked.
data: {source: sentiment, target: label, text: text}
model:
  layers:
    - {type: Embedding, name: words, output_dim: 64}
    - {type: Dropout, name: drop, rate: 0.85}
    - {type: GlobalAveragePooling1D}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 2e-3}
  epochs: 20
  batch_size: 64
  patience: 4
