"""A digest of the code that a job runs, so that editing it reruns that job and no other."""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import kithlab

# Parsing every module would take a tenth of a run that has nothing to do. A false match only adds a file.
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.+))", re.MULTILINE)
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "charset_normalizer": "charset-normalizer"}
LIBRARIES = (
    *("numpy", "scipy", "numba", "pandas", "pyarrow", "implicit", "ripser", "sklearn", "lightgbm"),
    *("matplotlib", "seaborn", "jinja2", "charset_normalizer", "openpyxl"),
)


@cache
def library_version(name: str) -> str:
    try:
        return version(_DISTRIBUTIONS.get(name, name))
    except PackageNotFoundError:
        return "not installed"


@cache
def _top_level(name: str) -> Path | None:
    """Where a top-level module or package is, without its `.py`."""
    if name == "kithlab":
        return Path(kithlab.__file__).parent
    if name in sys.stdlib_module_names:
        return None
    spec = getattr(sys.modules.get(name), "__spec__", None) or PathFinder.find_spec(name)
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin).with_suffix("") if spec and spec.origin else None


@cache
def _file(module: str) -> Path | None:
    top, *rest = module.split(".")
    if (base := _top_level(top) if top else None) is None:
        return None
    place = base.joinpath(*rest)
    return next(
        (file for file in (place / "__init__.py", place.with_name(f"{place.name}.py")) if file.is_file()),
        None,
    )


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's digest, with the templates beside it, and every name that it may import."""
    file = _file(module)
    assert file
    source, names = file.read_bytes(), set()
    for origin, members, plain in _IMPORT.findall(source):
        listed = re.findall(r"[\w.]+", (members or plain).decode(errors="ignore"))
        base = origin.decode()
        if dots := len(base) - len(base.lstrip(".")):
            package = module.split(".")[: len(module.split(".")) - dots + (file.name == "__init__.py")]
            base = ".".join(filter(None, [*package, base.lstrip(".")]))
        names |= {base, *(f"{base}.{name}" for name in listed)} if base else set(listed)
    # The package's own __init__ names the Python interface, which no job runs.
    names = set() if module == "kithlab" else names
    templates = sorted(file.parent.glob("templates/*")) if b"templates" in source else []
    digest = hashlib.sha256(b"".join([source, *(each.read_bytes() for each in templates if each.is_file())]))
    return digest.hexdigest(), frozenset(names)


def _is_installed(top: str) -> bool:
    base = _top_level(top)
    return base is None or bool({"site-packages", "dist-packages"} & set(base.parts))


@cache
def _closure(module: str) -> frozenset[str]:
    """Follows imports through kithlab, the module's own package and whatever is not an installed library."""
    own, found, seen, waiting = {"kithlab", module.partition(".")[0]}, set(), set(), [module]
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        top = name.partition(".")[0]
        if top in LIBRARIES:
            found.add(f"{top} {library_version(top)}")
        elif top and (top in own or not _is_installed(top)) and _file(name):
            digest, imports = _read(name)
            found.add(f"{name} {digest}")
            waiting += [*imports, name.rpartition(".")[0]]
    return frozenset(found)


def code_digest(paths: Iterable[str]) -> str:
    """Of the modules of some `package.module:name` paths. It holds no install path."""
    parts = set[str]().union(*(_closure(path.partition(":")[0]) for path in paths))
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()
