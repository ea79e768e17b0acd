# A CNN for small colour photos. Point `source` at a folder or zip with a folder per class.
name: photos
data:
  source: photos.zip
  image_size: [32, 32]
model:
  layers:
    - {type: Conv2D, name: conv_1, filters: 32, kernel_size: 3, padding: same, use_bias: false}
    - {type: BatchNormalization, name: norm_1, momentum: 0.9}
    - {type: MaxPooling2D, name: pool_1}
    - {type: Activation, name: relu_1, activation: relu}
    - {type: Conv2D, name: conv_2, filters: 64, kernel_size: 3, padding: same, use_bias: false}
    - {type: BatchNormalization, name: norm_2, momentum: 0.9}
    - {type: MaxPooling2D, name: pool_2}
    - {type: Activation, name: relu_2, activation: relu}
    - {type: Conv2D, name: conv_3, filters: 96, kernel_size: 3, padding: same, use_bias: false}
    - {type: BatchNormalization, name: norm_3, momentum: 0.9}
    - {type: MaxPooling2D, name: pool_3}
    - {type: Activation, name: relu_3, activation: relu}
    - {type: Flatten}
    - {type: Dropout, name: drop, rate: 0.3}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3}
  schedule: CosineDecay
  augmentation: {mirror: true, crop: 0.06}
  epochs: 20
  batch_size: 64
