# A GRU of 5 units on 4 features has 165 parameters, or 150 with the reset applied first.
model:
  input: [10, 4]
  layers:
    - {type: GRU, name: gru, units: 5}
