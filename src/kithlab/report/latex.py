"""Tables as LaTeX, for a document that loads booktabs and graphicx."""

import re
from collections.abc import Iterable

from kithlab.report.tables import Table

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line break, [ and * would be read as its arguments.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "∞": r"$\infty$",
        "–": r"\textendash{}",
        "\n": " ",
        "\r": " ",
    }
)


def escaped(text: str) -> str:
    # A pair of these would be set as one dash or quotation mark.
    return re.sub(r"([-',])(?=\1)", r"\1{}", text.translate(_ESCAPES))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"


def latex(table: Table) -> str:
    columns = [column for column in table.columns if column.printed]
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}; for names outside the Latin alphabet, XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(table.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if column.values else 'l' for column in columns)}}}",
        r"\toprule",
        _row(column.title for column in columns),
        r"\midrule",
        *map(_row, zip(*(column.cells for column in columns), strict=True)),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
