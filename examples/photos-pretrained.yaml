# Transfer learning: the head trains alone for five epochs, and then the last four blocks join it.
data: {source: photos.zip}
model:
  layers:
    - {type: Pretrained, name: backbone, network: mobilenet_v3_small, size: 160, freeze: 9, fine_tune_after: 5}
    - {type: GlobalAveragePooling2D}
    - {type: Dropout, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3}
  schedule: CosineDecay
  epochs: 10
  batch_size: 64
