# The same 4,704 outputs from a dense layer take 14 million weights.
model:
  input: [32, 32, 3]
  layers:
    - {type: Flatten, name: flat}
    - {type: Dense, name: dense, units: 4704, use_bias: false}
