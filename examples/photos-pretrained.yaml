# Transfer learning. The frozen backbone runs once over the pictures, and only the head trains.
data: {source: photos.zip}
model:
  layers:
    - {type: Pretrained, name: backbone, network: resnet18}
    - {type: GlobalAveragePooling2D}
    - {type: Dropout, rate: 0.2}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3}
  schedule: CosineDecay
  epochs: 30
  batch_size: 64
