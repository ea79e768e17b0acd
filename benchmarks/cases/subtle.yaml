# Milder faults, and harder labels. Written last of all: do not tune a threshold on these either.
adam-at-0.03: {fault: rate_too_high, preset: mlp, with: {training.optimizer.learning_rate: 0.03}}
tanh-cnn-at-0.02: {fault: rate_too_high, preset: lenet-5-small, with: {training.optimizer.learning_rate: 0.02, training.epochs: 10}}
adam-at-3e-5: {fault: rate_too_low, preset: cnn-1d, with: {training.optimizer.learning_rate: 3e-5}}
default-sgd-on-a-gru: {fault: rate_too_low, preset: row-gru, with: {training.optimizer: SGD, training.epochs: 10}}
sigmoids-with-adam:
  fault: vanishing_gradients
  model: {layers: [Flatten, {type: Dense, units: 48, activation: sigmoid, repeat: 7}, Output]}
  training: {batch_size: 128}
four-filters:
  fault: high_bias
  model: {layers: [{type: Conv2D, filters: 4, kernel_size: 3, strides: 2, activation: relu, repeat: 2}, GlobalAveragePooling2D, Output]}
  training: {optimizer: {type: Adam, learning_rate: 0.01}, epochs: 25, batch_size: 64}
six-recurrent-units:
  fault: high_bias
  model: {layers: [{type: Reshape, target_shape: [28, 28]}, {type: SimpleRNN, units: 6}, Output]}
  training: {optimizer: {type: Adam, learning_rate: 0.005}, epochs: 25, batch_size: 64}
cnn-on-few:
  fault: high_variance
  data: {source: few.npz}
  model: {layers: [{type: Conv2D, filters: 16, kernel_size: 3, activation: relu}, MaxPooling2D, Flatten, {type: Dense, units: 128, activation: relu}, Output]}
  training: {epochs: 25}
noisy-labels: {fault: high_variance, preset: lenet-5-small, with: {data.source: noisy.npz}}
impatient: {fault: stopped_too_soon, preset: row-rnn, with: {training.patience: 1, training.batch_size: 128}}
shuffled-labels: {fault: no_better_than_baseline, preset: mlp, with: {data.source: shuffled.npz}}
one-rare-class: {fault: imbalance, preset: lenet-5-small, with: {data.source: one-rare.npz, training.epochs: 8}}
five-rare-classes: {fault: imbalance, preset: mlp, with: {data.source: five-rare.npz}}
slow-averages: {fault: stale_statistics, preset: cnn-3d, with: {model.layers: [{type: Conv3D, filters: 8, kernel_size: 3, activation: relu}, BatchNormalization, MaxPooling3D, {type: Conv3D, filters: 16, kernel_size: 3, activation: relu}, BatchNormalization, GlobalAveragePooling3D, Output], training.epochs: 8}}

shoes-or-not: {preset: mlp, with: {data.source: shoes.npz}}
bfloat16: {preset: lenet-5-small, with: {training.precision: mixed_bfloat16, training.epochs: 10}}
noisy-with-a-goal: {preset: mlp, with: {data.source: noisy.npz, training.goal: 0.68, model.kernel_regularizer.l2: 2e-3, training.epochs: 10}}
step-decay: {preset: row-attention, with: {training.schedule: {type: StepDecay, every: 4}}}
tenth-of-the-rate: {preset: mlp, with: {training.optimizer.learning_rate: 2e-4, training.epochs: 30}}
large-batches: {preset: cnn-1d, with: {training.batch_size: 256, training.epochs: 25}}
