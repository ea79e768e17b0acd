# 3D convolutions that tell synthetic balls, cubes, rings and rods apart.
data: {source: synthetic-solids}
model:
  layers:
    - {type: ConvBlock, name: early, filters: 8, strides: 2}
    - {type: ConvBlock, name: middle, filters: 16}
    - {type: MaxPooling3D, name: pool}
    - {type: ConvBlock, name: late, filters: 32}
    - {type: GlobalAveragePooling3D, name: average}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 3e-3}
  epochs: 12
  batch_size: 32
