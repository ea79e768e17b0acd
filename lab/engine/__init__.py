"""Building, training and inspecting Keras models. Only worker processes import this."""
