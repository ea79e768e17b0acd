"""Work in the background: the queue, the dispatcher and its workers, and the inspector."""
