"""laseflow from Python: be a step of a workflow, or run one and read its results."""

from .result import Result
from .steps import Step, step

TYPE_CHECKING = False  # importing typing would slow the start of every step
if TYPE_CHECKING:
    from .client import Error, Figure, Run, StepError, Workflow

__all__ = ["Error", "Figure", "Result", "Run", "Step", "StepError", "Workflow", "step"]


def __getattr__(name: str) -> object:
    """Load the client only when it is used, since a step has no need of it."""
    if name in __all__:
        from . import client

        return getattr(client, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
