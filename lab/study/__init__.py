"""Studying a trained network: what it learned, and where it is wrong.

The inspector's process runs the model. The methods are here, in NumPy, and keep their results.
"""

from lab.study.subject import Subject

__all__ = ["Subject"]
