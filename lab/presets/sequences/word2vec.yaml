# Skip-gram vectors for the words of a novel.
task: word_vectors
data:
  source: persuasion
  method: skip_gram
  split: {validation: 0.05, test: 0.05}
model:
  layers:
    - {type: Embedding, name: vectors, output_dim: 50}
    - {type: Output, use_bias: false}
training:
  optimizer: {type: Adagrad, learning_rate: 0.1}
  epochs: 20
  batch_size: 16
