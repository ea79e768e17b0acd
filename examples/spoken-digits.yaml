# Audio: a folder of WAV or FLAC files per class, read as log-mel frames.
data: {source: spoken-digits.zip}
model:
  layers:
    - {type: ConvBlock, filters: 64, kernel_size: 5}
    - {type: ConvBlock, filters: 64, kernel_size: 5, strides: 2}
    - {type: ConvBlock, filters: 96, kernel_size: 5, strides: 2}
    - {type: GlobalMaxPooling1D}
    - {type: Dropout, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 2e-3}
  schedule: CosineDecay
  epochs: 25
  objective: val_loss
