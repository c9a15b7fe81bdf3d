"""Where the shipped files and the user's cache are."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from kithlab.errors import KithlabError

_PACKAGE = Path(__file__).parent

# A wheel carries the Snakefile, rules and data inside the package; a checkout has them at its top.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent.parent


def cache_folder() -> Path:
    """The home of downloads and compiled kernels."""
    if chosen := os.environ.get("KITHLAB_CACHE"):
        return Path(chosen)
    with suppress(OSError):
        if os.access(usual := user_cache_path("kithlab", ensure_exists=True), os.W_OK):
            return usual
    private = Path(tempfile.gettempdir(), f"kithlab-cache-{os.getuid()}")
    private.mkdir(0o700, exist_ok=True)
    # Kernels are pickles: whoever can write them can run code as this user.
    if (found := private.lstat()).st_uid != os.getuid() or found.st_mode & 0o077:
        raise KithlabError(f"{private} is not yours alone; set KITHLAB_CACHE to a folder that is")
    return private
