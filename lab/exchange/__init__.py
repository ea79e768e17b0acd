"""Networks to and from other forms: Keras's files, Keras code, and links."""
