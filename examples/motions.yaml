# Recordings in long form: a row per step of a smart watch's six channels.
data: {source: motions.csv, target: label, group: recording, time: step, split_column: split}
model:
  layers:
    - {type: Conv1D, filters: 32, kernel_size: 7, padding: same, activation: relu}
    - {type: Conv1D, filters: 32, kernel_size: 5, padding: same, activation: relu}
    - {type: GlobalAveragePooling1D}
    - {type: Output}
training: {epochs: 60, batch_size: 8, objective: val_loss}
