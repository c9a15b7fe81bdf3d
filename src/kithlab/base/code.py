"""A digest of the code behind a job or a kernel, so that editing it reruns or recompiles that and nothing else."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

# Parsing every module would take a tenth of a run that has nothing to do. A false match only adds a file.
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.+))", re.MULTILINE)
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "charset_normalizer": "charset-normalizer"}
LIBRARIES = (
    *("numpy", "scipy", "numba", "pandas", "pyarrow", "implicit", "ripser", "sklearn", "lightgbm"),
    *("matplotlib", "jinja2", "charset_normalizer", "openpyxl"),
    *("python_calamine", "networkx", "rispy", "bibtexparser", "pylatexenc"),
)


@cache
def library_version(name: str) -> str:
    return version(_DISTRIBUTIONS.get(name, name))


@cache
def _places(module: str) -> tuple[Path | None, list[str]]:
    """A module's file, and if it is a package its folders. Nothing is imported."""
    if module == "__main__":
        script = Path(getattr(sys.modules[module], "__file__", ""))
        return script if script.is_file() else None, []
    package = module.rpartition(".")[0]
    spec = getattr(sys.modules.get(module), "__spec__", None)
    spec = spec or PathFinder.find_spec(module.rpartition(".")[2], _places(package)[1] if package else None)
    if not spec:
        return None, []
    return Path(spec.origin) if spec.has_location and spec.origin else None, list(spec.submodule_search_locations or ())


@cache
def _read(module: str, file: Path) -> tuple[str, set[str]]:
    """A module's digest, with the templates beside it, and every name that it may import."""
    source, names = file.read_bytes(), set()
    # The package's own __init__ names the Python interface, which no job runs.
    for origin, members, plain in _IMPORT.findall(source) if module != "kithlab" else ():
        listed = re.findall(r"[\w.]+", (members or plain).decode(errors="ignore"))
        package = module if file.name == "__init__.py" else module.rpartition(".")[0]
        # A line that climbs above the package imports nothing.
        with suppress(ImportError):
            base = resolve_name(origin.decode(), package) if package and origin else origin.decode()
            names |= {base, *(f"{base}.{name}" for name in listed)} if base else set(listed)
    templates = sorted(file.parent.glob("templates/*.*")) if b"templates" in source else []
    return sha256(b"".join([source, *(each.read_bytes() for each in templates)])).hexdigest(), names


@cache
def _closure(module: str) -> dict[str, Path | None]:
    """Follows imports through kithlab, the module's own package and whatever is not an installed library.

    Gives each module's file, and None for one of the LIBRARIES.
    """
    own, found, seen, waiting = {"kithlab", module.partition(".")[0]}, dict[str, Path | None](), {""}, {module}
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        top = name.partition(".")[0]
        if top in LIBRARIES:
            found[top] = None
        elif top and top not in sys.stdlib_module_names:
            installed = re.search(r"(site|dist)-packages", str(_places(top)))
            if (top in own or not installed) and (file := _places(name)[0]):
                found[name] = file
                waiting |= {*_read(name, file)[1], name.rpartition(".")[0]}
    return found


def source_files(module: str) -> dict[str, Path]:
    """As the path is now."""
    _places.cache_clear()
    _closure.cache_clear()
    return {name: file for name, file in _closure(module).items() if file}


def code_digest(paths: Iterable[str], libraries: bool = True) -> str:
    """Of the modules of some `package.module:name` paths, and the libraries' versions. It holds no install path."""
    found = {name: file for path in paths for name, file in _closure(path.partition(":")[0]).items()}
    parts = (
        f"{name} {_read(name, file)[0] if file else libraries and library_version(name)}"
        for name, file in found.items()
    )
    return sha256("\n".join(sorted(parts)).encode()).hexdigest()
