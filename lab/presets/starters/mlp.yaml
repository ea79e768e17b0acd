# Two dense layers on Fashion-MNIST's pixels: the quickest to train and to sweep.
name: mlp
data:
  source: fashion-mnist
model:
  layers:
    - {type: Flatten}
    - {type: Dense, name: hidden, units: 256, activation: relu, kernel_initializer: he_normal}
    - {type: Dropout, name: drop, rate: 0.3}
    - {type: Dense, units: 128, activation: relu, kernel_initializer: he_normal}
    - {type: Output}
training:
  optimizer: {type: Adam, learning_rate: 1e-3}
  epochs: 15
  batch_size: 64
sweep:
  trials: 24
  space:
    training.optimizer.learning_rate: {low: 1e-4, high: 1e-2, scale: log}
    model.layers.hidden.units: {values: [64, 128, 256]}
    model.layers.drop.rate: {low: 0, high: 0.6}
