"""laseflow from Python: be a step of a workflow, or run one and read its results."""

from .result import Result

__all__ = ["Result"]
