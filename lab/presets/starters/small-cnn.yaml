# Two convolutions with batch normalisation, on Fashion-MNIST.
name: small-cnn
data:
  source: fashion-mnist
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
    - {type: Flatten, name: flat}
    - {type: Dropout, name: drop, rate: 0.4}
    - {type: Dense, name: hidden, units: 128, activation: relu}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 1e-3}
  epochs: 15
  batch_size: 64
sweep:
  trials: 8
  space:
    training.optimizer.learning_rate: {low: 2e-4, high: 5e-3, scale: log}
    model.layers.drop.rate: {low: 0.1, high: 0.6}
