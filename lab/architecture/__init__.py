"""What a network is and what it costs, by arithmetic alone."""

from lab.architecture.analysis import Analysis, Row, analyse

__all__ = ["Analysis", "Row", "analyse"]
