"""LayerLab beside Keras and KerasTuner. docs/speed.md has the method and the figures."""
