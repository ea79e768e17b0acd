# GoogLeNet's modules and outputs, narrow and with batch normalisation, on Fashion-MNIST.
data: {source: fashion-mnist}
model:
  layers:
    - {type: ConvBlock, name: conv1, filters: 16, kernel_size: 5, strides: 2}
    - {type: MaxPooling2D, name: pool1, pool_size: 3, strides: 2, padding: same}
    - {type: ConvBlock, name: conv2, filters: 24}
    - {type: InceptionBlock, name: inception3a, filters_1x1: 8, reduce_3x3: 12, filters_3x3: 16, reduce_5x5: 4, filters_5x5: 4, reduce_pool: 4, normalization: batch}
    - {type: InceptionBlock, name: inception3b, filters_1x1: 16, reduce_3x3: 16, filters_3x3: 24, reduce_5x5: 4, filters_5x5: 12, reduce_pool: 8, normalization: batch}
    - {type: MaxPooling2D, name: pool3, pool_size: 3, strides: 2, padding: same}
    - {type: InceptionBlock, name: inception4a, filters_1x1: 24, reduce_3x3: 12, filters_3x3: 26, reduce_5x5: 4, filters_5x5: 6, reduce_pool: 8, normalization: batch}
    - {type: GlobalAveragePooling2D, name: aux1_pool}
    - {type: Dense, name: aux1_fc, units: 64, activation: relu}
    - {type: Output, name: aux1, weight: 0.3}
    - {type: InceptionBlock, name: inception4b, inputs: [inception4a], filters_1x1: 20, reduce_3x3: 14, filters_3x3: 28, reduce_5x5: 4, filters_5x5: 8, reduce_pool: 8, normalization: batch}
    - {type: InceptionBlock, name: inception4c, filters_1x1: 16, reduce_3x3: 16, filters_3x3: 32, reduce_5x5: 4, filters_5x5: 8, reduce_pool: 8, normalization: batch}
    - {type: InceptionBlock, name: inception4d, filters_1x1: 14, reduce_3x3: 18, filters_3x3: 36, reduce_5x5: 4, filters_5x5: 8, reduce_pool: 8, normalization: batch}
    - {type: GlobalAveragePooling2D, name: aux2_pool}
    - {type: Dense, name: aux2_fc, units: 64, activation: relu}
    - {type: Output, name: aux2, weight: 0.3}
    - {type: InceptionBlock, name: inception4e, inputs: [inception4d], filters_1x1: 32, reduce_3x3: 20, filters_3x3: 40, reduce_5x5: 4, filters_5x5: 16, reduce_pool: 16, normalization: batch}
    - {type: MaxPooling2D, name: pool4, pool_size: 3, strides: 2, padding: same}
    - {type: InceptionBlock, name: inception5a, filters_1x1: 32, reduce_3x3: 20, filters_3x3: 40, reduce_5x5: 4, filters_5x5: 16, reduce_pool: 16, normalization: batch}
    - {type: InceptionBlock, name: inception5b, filters_1x1: 48, reduce_3x3: 24, filters_3x3: 48, reduce_5x5: 6, filters_5x5: 16, reduce_pool: 16, normalization: batch}
    - {type: GlobalAveragePooling2D, name: average}
    - {type: Dropout, name: drop, rate: 0.2}
    - {type: Output, name: head}
training:
  optimizer: {type: Adam, learning_rate: 3e-3}
  epochs: 10
  batch_size: 64
