"""Where the shipped files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent

# A wheel carries the Snakefile, rules and data inside the package; a checkout has them at its top.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent.parent


def cache_folder() -> Path:
    """The home of downloads and compiled kernels."""
    return Path(os.environ.get("KITHLAB_CACHE") or user_cache_path("kithlab"))
