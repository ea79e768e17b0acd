# A table with categories and gaps. `alive` repeats the target, so it is ignored.
data: {source: titanic.csv, target: survived, ignore: [alive]}
model:
  layers:
    - {type: Dense, units: 64, activation: relu}
    - {type: Dropout, rate: 0.3}
    - {type: Output}
training: {epochs: 60, objective: val_loss}
