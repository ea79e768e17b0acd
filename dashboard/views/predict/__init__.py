"""The Predict page: new inputs, their answers, and the export."""
