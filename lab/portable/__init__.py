"""From raw files to a network's inputs, and from its outputs to answers.

A plain dictionary, the encoding, holds all that was learned from the training data. Training,
prediction and exported models share this code, so it needs nothing else of LayerLab.
"""
