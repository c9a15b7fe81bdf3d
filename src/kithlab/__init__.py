"""Find the method that best predicts a log of contacts, co-authors or ratings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kithlab.errors import KithlabError

if TYPE_CHECKING:
    from kithlab.api import predict_ratings, read, recommend
    from kithlab.comparing import compare

__all__ = ["KithlabError", "compare", "predict_ratings", "read", "recommend"]


def __getattr__(name: str) -> Any:
    # Every job imports this package, and most need neither pandas nor both halves of the core.
    if name in __all__:
        return getattr(import_module("kithlab.comparing" if name == "compare" else "kithlab.api"), name)
    raise AttributeError(f"module 'kithlab' has no attribute {name!r}")
