# A 64×64 colour picture is 12,288 numbers.
model:
  input: [64, 64, 3]
  layers:
    - {type: Flatten, name: flat}
