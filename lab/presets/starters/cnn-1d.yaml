# 1D convolutions along the rows of each Fashion-MNIST picture.
data: {source: fashion-mnist}
model:
  layers:
    - {type: Reshape, name: rows, target_shape: [28, -1]}
    - {type: ConvBlock, name: early, filters: 64, kernel_size: 5}
    - {type: MaxPooling1D, name: pool}
    - {type: ConvBlock, name: late, filters: 96, repeat: 2}
    - {type: GlobalAveragePooling1D, name: average}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 2e-3}
  epochs: 15
  batch_size: 64
