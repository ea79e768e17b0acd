# Written after the rules were fixed. Keep it so: do not tune a threshold on these.
rmsprop-at-0.05: {fault: rate_too_high, preset: row-gru, with: {training.optimizer: {type: RMSprop, learning_rate: 0.05}, training.epochs: 6}}
momentum-0.99:
  fault: rate_too_high
  model:
    layers: [{type: Conv2D, filters: 8, kernel_size: 5, strides: 2, activation: relu}, Flatten, {type: Dense, units: 64, activation: relu}, Output]
  training: {optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.99}, epochs: 8}
adagrad-at-1e-4: {fault: rate_too_low, preset: lenet-5-small, with: {training.optimizer: {type: Adagrad, learning_rate: 1e-4}, training.epochs: 8}}
decays-at-once: {fault: rate_too_low, preset: row-rnn, with: {training.schedule: {type: ExponentialDecay, factor: 0.05}, training.epochs: 12}}
zeros: {fault: vanishing_gradients, preset: lenet-5-small, with: {model.kernel_initializer: zeros, training.epochs: 6}}
sigmoid-convolutions:
  fault: vanishing_gradients
  model:
    layers:
      - {type: AveragePooling2D, pool_size: 2}
      - {type: ConvBlock, filters: 8, activation: sigmoid, normalization: none, repeat: 8}
      - Flatten
      - Output
  training: {optimizer: {type: SGD, learning_rate: 0.01, momentum: 0.9}, epochs: 6, batch_size: 64}
raw-pixels:
  fault: exploding_gradients
  data: {source: fashion-mnist, standardize: false}
  model: {kernel_initializer: he_normal, layers: [Flatten, {type: Dense, units: 128, activation: relu, repeat: 3}, Output]}
  training: {optimizer: {type: SGD, learning_rate: 0.01}}
wild-recurrence:
  fault: exploding_gradients
  model:
    layers: [{type: Reshape, target_shape: [28, 28]}, {type: SimpleRNN, units: 64, activation: relu, recurrent_initializer: 0.3}, Output]
  training: {batch_size: 64}
high-threshold:
  fault: dead_units
  model:
    layers: [{type: Conv2D, filters: 16, kernel_size: 3, strides: 2}, {type: ReLU, threshold: 3}, MaxPooling2D, Flatten, Output]
  training: {epochs: 8, batch_size: 64}
linear-on-solids:
  fault: high_bias
  data: {source: synthetic-solids}
  model: {layers: [{type: Conv3D, filters: 1, kernel_size: 3, strides: 2, activation: relu}, GlobalAveragePooling3D, Output]}
  training: {optimizer: {type: Adam, learning_rate: 0.01}, epochs: 20}
frozen-features:
  fault: high_bias
  model: {layers: [Flatten, {type: Dense, units: 12, activation: relu, trainable: false}, Output]}
  training: {optimizer: {type: Adam, learning_rate: 0.005}, epochs: 20, batch_size: 64}
memorised-solids:
  fault: high_variance
  data: {source: synthetic-solids}
  model: {layers: [Flatten, {type: Dense, units: 128, activation: relu}, Output]}
  training: {epochs: 25}
three-large-steps: {fault: stopped_too_soon, preset: cnn-1d, with: {training.epochs: 3, training.batch_size: 1024}}
all-noise:
  fault: no_better_than_baseline
  model: {layers: [Flatten, {type: Dense, units: 64, activation: relu, kernel_regularizer: {l1: 1}}, {type: Dense, units: 64, activation: relu}, Output]}
  training: {batch_size: 64}

sgd-with-cosine: {preset: lenet-5-small, with: {training.optimizer: {type: SGD, learning_rate: 0.02, momentum: 0.9}, training.schedule: CosineDecay, training.epochs: 12}}
adamw-smoothed: {preset: mlp, with: {training.optimizer: AdamW, training.label_smoothing: 0.1, training.seed: 3}}
bilstm: {preset: row-bilstm}
resnet-34: {preset: resnet-34-small}
softmax-regression:
  model: {layers: [Flatten, Output]}
  training: {optimizer: SGD, epochs: 20}
separable:
  model:
    layers:
      - {type: Conv2D, filters: 16, kernel_size: 3, activation: relu}
      - MaxPooling2D
      - {type: SeparableConv2D, filters: 32, kernel_size: 3, activation: relu}
      - MaxPooling2D
      - Flatten
      - {type: Dropout, rate: 0.25}
      - Output
  training: {optimizer: {type: RMSprop, learning_rate: 2e-3}, schedule: ReduceOnPlateau, epochs: 20, batch_size: 64}
