# Recordings of unequal length: which of nine speakers said this vowel?
data: {source: vowels.csv, target: label, group: recording, time: step, split_column: split}
model:
  layers:
    - {type: Conv1D, filters: 96, kernel_size: 5, padding: same, activation: relu}
    - {type: Dropout, rate: 0.3}
    - {type: Conv1D, filters: 96, kernel_size: 3, padding: same, activation: relu}
    - {type: GlobalAveragePooling1D}
    - {type: Output}
training:
  epochs: 80
  batch_size: 16
  objective: val_loss
  patience: 30
  label_smoothing: 0.1
  augmentation: {noise: 0.3}
