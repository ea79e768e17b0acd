# The rules' thresholds were chosen with these in view. `fault` is the finding that should come
# first. A case with a `preset` changes the settings under `with`; any other is a whole experiment.
adam-at-0.1: {fault: rate_too_high, preset: mlp, with: {training.optimizer.learning_rate: 0.1, training.epochs: 8}}
sgd-at-3: {fault: rate_too_high, preset: lenet-5-small, with: {training.optimizer: {type: SGD, learning_rate: 3}, training.epochs: 5}}
sgd-at-1e-4: {fault: rate_too_low, preset: mlp, with: {training.optimizer: {type: SGD, learning_rate: 1e-4}, training.epochs: 10}}
lstm-at-1e-5: {fault: rate_too_low, preset: row-lstm, with: {training.optimizer.learning_rate: 1e-5, training.epochs: 8}}
deep-sigmoid:
  fault: vanishing_gradients
  model: {layers: [Flatten, {type: Dense, units: 64, activation: sigmoid, repeat: 10}, Output]}
  training: {optimizer: {type: SGD, learning_rate: 0.05}, batch_size: 64}
tiny-start:
  fault: vanishing_gradients
  model: {kernel_initializer: small_random, layers: [Flatten, {type: Dense, units: 64, activation: relu, repeat: 6}, Output]}
  training: {optimizer: {type: SGD, learning_rate: 0.05}, batch_size: 64}
huge-start:
  fault: exploding_gradients
  model: {kernel_initializer: 1.0, layers: [Flatten, {type: Dense, units: 64, activation: relu, repeat: 6}, Output]}
  training: {optimizer: {type: SGD, learning_rate: 0.01}, batch_size: 64}
shifted-inputs:
  fault: dead_units
  model: {layers: [Flatten, {type: Rescaling, scale: 1, offset: 20}, {type: Dense, units: 32, activation: relu, repeat: 2}, Output]}
  training: {batch_size: 64}
two-units:
  fault: high_bias
  model: {layers: [Flatten, {type: Dense, units: 2, activation: tanh}, Output]}
  training: {optimizer: {type: Adam, learning_rate: 3e-3}, batch_size: 64, epochs: 25}
heavy-l2: {fault: high_bias, preset: mlp, with: {model.kernel_regularizer.l2: 0.1}}
few-examples:
  fault: high_variance
  data: {source: fashion-mnist, split: {validation: 0.95, test: 0}}
  model: {layers: [Flatten, {type: Dense, units: 256, activation: relu, repeat: 2}, Output]}
  training: {epochs: 30}
two-epochs: {fault: stopped_too_soon, preset: row-gru, with: {training.epochs: 2, training.batch_size: 256}}
drop-nearly-all: {fault: no_better_than_baseline, preset: mlp, with: {model.layers.drop.rate: 0.9999, training.epochs: 6}}

mlp: {preset: mlp}
small-cnn: {preset: small-cnn}
row-lstm: {preset: row-lstm}
lenet: {preset: lenet-5-small}
cnn-1d: {preset: cnn-1d}
solids: {preset: cnn-3d}
