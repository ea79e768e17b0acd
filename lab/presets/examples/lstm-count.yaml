# An LSTM of 8 units on 4 features has 416 parameters.
model:
  input: [10, 4]
  layers:
    - {type: LSTM, name: lstm, units: 8}
