# Several labels: which clothes are on the shelf? 30% of the training labels are unknown.
task: multilabel
data: {source: fashion-shelves}
model:
  layers:
    - {type: ConvBlock, filters: 16, strides: 2}
    - {type: ConvBlock, filters: 32, strides: 2}
    - {type: ConvBlock, filters: 96, kernel_size: [7, 5], padding: valid}
    - {type: GlobalMaxPooling2D}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3}
  schedule: CosineDecay
  epochs: 8
  batch_size: 64
