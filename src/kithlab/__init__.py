"""Find the method that best predicts a log of contacts, co-authors or ratings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kithlab.errors import KithlabError

if TYPE_CHECKING:
    from kithlab.api import predict_ratings, read, recommend
    from kithlab.comparing import compare
    from kithlab.serving.making import fit
    from kithlab.serving.model import Model, load

__all__ = ["KithlabError", "Model", "compare", "fit", "load", "predict_ratings", "read", "recommend"]
_HOMES = {"compare": "comparing", "fit": "serving.making", "load": "serving.model", "Model": "serving.model"}


def __getattr__(name: str) -> Any:
    # Every job imports this package, and most need neither pandas nor both halves of the core.
    if name in __all__:
        return getattr(import_module(f"kithlab.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'kithlab' has no attribute {name!r}")
