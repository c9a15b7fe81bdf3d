"""Imports point one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import kithlab

PACKAGE = Path(kithlab.__file__).parent
# Parts of one layer know nothing of each other, except the front doors.
DOORS = {"cli", "api", "comparing", "__init__"}
LAYERS = [
    *({"errors"}, {"machine"}, {"base"}, {"config"}, {"data"}, {"network", "ratings"}),
    *({"evaluation"}, {"study"}, {"report", "pipeline", "serving"}, {"stages"}, DOORS),
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}


def imported_parts(file):
    """With their lines, those within functions too."""
    package = ".".join(file.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = [resolve_name("." * node.level + (node.module or ""), package)] if hasattr(node, "level") else []
            for alias in node.names:
                top, part, *_ = *".".join([*source, alias.name]).split("."), "__init__"
                if top == "kithlab":
                    yield node.lineno, part if part in HEIGHT else "__init__"


def test_imports_point_one_way():
    parts = {file: file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")}
    assert set(parts.values()) == set(HEIGHT)
    wrong = [
        f"{file.relative_to(PACKAGE)}:{line} imports {other}"
        for file, own in parts.items()
        for line, other in imported_parts(file)
        if other != own and own not in DOORS and HEIGHT[other] >= HEIGHT[own]
    ]
    assert wrong == []
