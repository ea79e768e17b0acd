# A megapixel picture into 1,000 dense units: why convolutions exist.
model:
  input: [1000, 1000, 3]
  layers:
    - {type: Flatten, name: flat}
    - {type: Dense, name: dense, units: 1000, use_bias: false}
