# One Inception module on 28×28×192. Turn its bottlenecks off to see what they save.
model:
  input: [28, 28, 192]
  layers:
    - {type: InceptionBlock, name: inception}
