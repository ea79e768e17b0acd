# One recording per row, and one class in 70 that matters: judge it by each class's recall.
data: {source: ecg.csv.gz, target: label, layout: recording_per_row, split: {validation: 0.2, test: 0.3}}
model:
  layers:
    - {type: Conv1D, filters: 16, kernel_size: 9, strides: 2, activation: relu}
    - {type: Conv1D, filters: 16, kernel_size: 9, strides: 2, activation: relu}
    - {type: Flatten}
    - {type: BatchNormalization, momentum: 0.9}
    - {type: Dropout, rate: 0.3}
    - {type: Output}
training:
  epochs: 60
  patience: 30
  class_weights: {A: 30}   # not balanced: the one V beat would weigh 380
  objective: val_balanced_accuracy
  augmentation: {noise: 0.1}
