# GoogLeNet (2014): nine Inception modules, and two auxiliary outputs.
model:
  input: [224, 224, 3]
  layers:
    - {type: Conv2D, name: conv1, filters: 64, kernel_size: 7, strides: 2, padding: same, activation: relu}
    - {type: MaxPooling2D, name: pool1, pool_size: 3, strides: 2, padding: same}
    - {type: LocalResponseNormalization, name: norm1}
    - {type: Conv2D, name: reduce2, filters: 64, kernel_size: 1, activation: relu}
    - {type: Conv2D, name: conv2, filters: 192, kernel_size: 3, padding: same, activation: relu}
    - {type: LocalResponseNormalization, name: norm2}
    - {type: MaxPooling2D, name: pool2, pool_size: 3, strides: 2, padding: same}
    - {type: InceptionBlock, name: inception3a, filters_1x1: 64, reduce_3x3: 96, filters_3x3: 128, reduce_5x5: 16, filters_5x5: 32, reduce_pool: 32}
    - {type: InceptionBlock, name: inception3b, filters_1x1: 128, reduce_3x3: 128, filters_3x3: 192, reduce_5x5: 32, filters_5x5: 96, reduce_pool: 64}
    - {type: MaxPooling2D, name: pool3, pool_size: 3, strides: 2, padding: same}
    - {type: InceptionBlock, name: inception4a, filters_1x1: 192, reduce_3x3: 96, filters_3x3: 208, reduce_5x5: 16, filters_5x5: 48, reduce_pool: 64}
    - {type: AveragePooling2D, name: aux1_pool, pool_size: 5, strides: 3}
    - {type: Conv2D, name: aux1_conv, filters: 128, kernel_size: 1, activation: relu}
    - {type: Flatten, name: aux1_flat}
    - {type: Dense, name: aux1_fc, units: 1024, activation: relu}
    - {type: Dropout, name: aux1_drop, rate: 0.7}
    - {type: Output, name: aux1, units: 1000, activation: softmax, weight: 0.3}
    - {type: InceptionBlock, name: inception4b, inputs: [inception4a], filters_1x1: 160, reduce_3x3: 112, filters_3x3: 224, reduce_5x5: 24, filters_5x5: 64, reduce_pool: 64}
    - {type: InceptionBlock, name: inception4c, filters_1x1: 128, reduce_3x3: 128, filters_3x3: 256, reduce_5x5: 24, filters_5x5: 64, reduce_pool: 64}
    - {type: InceptionBlock, name: inception4d, filters_1x1: 112, reduce_3x3: 144, filters_3x3: 288, reduce_5x5: 32, filters_5x5: 64, reduce_pool: 64}
    - {type: AveragePooling2D, name: aux2_pool, pool_size: 5, strides: 3}
    - {type: Conv2D, name: aux2_conv, filters: 128, kernel_size: 1, activation: relu}
    - {type: Flatten, name: aux2_flat}
    - {type: Dense, name: aux2_fc, units: 1024, activation: relu}
    - {type: Dropout, name: aux2_drop, rate: 0.7}
    - {type: Output, name: aux2, units: 1000, activation: softmax, weight: 0.3}
    - {type: InceptionBlock, name: inception4e, inputs: [inception4d], filters_1x1: 256, reduce_3x3: 160, filters_3x3: 320, reduce_5x5: 32, filters_5x5: 128, reduce_pool: 128}
    - {type: MaxPooling2D, name: pool4, pool_size: 3, strides: 2, padding: same}
    - {type: InceptionBlock, name: inception5a, filters_1x1: 256, reduce_3x3: 160, filters_3x3: 320, reduce_5x5: 32, filters_5x5: 128, reduce_pool: 128}
    - {type: InceptionBlock, name: inception5b, filters_1x1: 384, reduce_3x3: 192, filters_3x3: 384, reduce_5x5: 48, filters_5x5: 128, reduce_pool: 128}
    - {type: GlobalAveragePooling2D, name: average}
    - {type: Dropout, name: drop, rate: 0.4}
    - {type: Output, name: head, units: 1000, activation: softmax}
training:
  optimizer: {type: SGD, learning_rate: 0.01, momentum: 0.9}
