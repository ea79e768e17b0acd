# Regression: a penguin's mass in grams, from its other measurements.
task: regress
data: {source: penguins, target: body_mass_g}
model:
  layers:
    - {type: Dense, units: 64, activation: gelu, kernel_regularizer: {l2: 1e-2}}
    - {type: Output}
training: {epochs: 300, batch_size: 16, patience: 40}
