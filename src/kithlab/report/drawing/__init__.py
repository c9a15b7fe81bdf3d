"""The figures. Each is a function from a study's results to a canvas with its caption."""

import logging
import sys
from importlib import import_module

# Building the font cache and cutting fonts down for a PDF are no news to the user.
for _library in "matplotlib", "fontTools":
    logging.getLogger(_library).setLevel(logging.ERROR)

# Seaborn does without SciPy, which it would spend a second importing for plots that we do not draw.
if "scipy" not in sys.modules:
    sys.modules["scipy"] = None  # type: ignore[assignment]
    try:
        import_module("seaborn")
    finally:
        del sys.modules["scipy"]
