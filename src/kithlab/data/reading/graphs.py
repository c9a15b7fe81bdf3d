"""Graph files as a table of their edges, with the edges' attributes as further columns."""

import io
import re
from dataclasses import replace
from typing import Any

import networkx as nx
import pyarrow as pa
from scipy import sparse
from scipy.io import mminfo, mmread

from kithlab.data.reading.limits import check_size
from kithlab.data.reading.names import rank
from kithlab.data.reading.records import table_of
from kithlab.data.reading.table import TEXT, Table
from kithlab.errors import KithlabError


def _edges(file: str, graph: Any) -> Table:
    """Nodes go by their names or labels, if each has one of its own. Of two kinds of node, the users come first."""
    links, two_mode = list(graph.edges(data=True)), False
    for side in ({n: str(kind) for n, kind in graph.nodes(data=key)} for key in ("bipartite", "type")):
        if len(kinds := set(side.values())) == 2 and all(side[a] != side[b] for a, b, _ in links):
            users, two_mode = min(kinds, key=lambda kind: (rank(kind, "user") is None, kind)), True
            links = [(a, b, more) if side[a] == users else (b, a, more) for a, b, more in links]
    choices = (dict(graph.nodes(data=key, default="")) for key in ("name", "label"))
    ids = next((each for each in choices if len(set(each.values()) - {""}) == len(graph)), {n: n for n in graph})
    usual = {"weight": 1} if any("weight" in more for *_, more in links) else {}
    usual = {"source": "", "target": ""} | usual | graph.graph.get("edge_default", {})
    edges = (usual | more | {"source": ids[a], "target": ids[b]} for a, b, more in links)
    return replace(table_of(file, edges, "edge"), directed=graph.is_directed(), bipartite=two_mode)


def read_graph(file: str, text: str, kind: str) -> Table:
    if kind == "GML":
        # Most programs repeat an edge without announcing that they will.
        return _edges(file, nx.parse_gml(re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1), "id"))
    own = {"Pajek": _pajek, "edges": _edge_list, "Matrix Market": _matrix_market}.get(kind)
    return own(file, text) if own else _edges(file, nx.parse_graphml(text, force_multigraph=True))


def _pajek(file: str, text: str) -> Table:
    # networkx knows no comments, empty sections or unlisted vertices, and takes all links for those of one section.
    text = re.sub(r"(?im)^\*(arcs|edges).*\n(?=\*|\Z)", "", re.sub(r"(?im)^[ \t]*(%.*|\*network.*)?\n", "", text))
    sections = r"(?i)\*vertices\s+\d+( +\d+)? *\n((?:[^*].*\n)*+)(\*(arcs|edges|matrix)\b.*\n(?:[^*].*\n)*+)"
    if not (found := re.fullmatch(sections, text)):
        raise KithlabError(f"{file}: a Pajek file is read if it has one section of *Arcs or of *Edges; export GraphML")
    vertices = found[2].splitlines()
    graph = nx.parse_pajek([f"*vertices {len(vertices)}", *vertices, *found[3].splitlines()])
    if sum("id" in node for node in graph.nodes.values()) < len(vertices):
        raise KithlabError(f"{file}: two vertices have the same label; give each its own")
    for name, node in graph.nodes.items() if found[1] else ():
        node["bipartite"] = int(node.get("id", name)) > int(found[1])
    return _edges(file, graph)


def _edge_list(file: str, text: str) -> Table:
    """As networkx writes one: a node may be a tuple, and a dictionary may follow."""
    lines = re.sub(r"(?m)^(\(.*?\)|\S+) (\(.*?\)|\S+) ?", r"\1\t\2\t", text)
    lines = re.sub(r"\t([\d.e+-]+)\n", r"\t{'weight': \1}\n", lines).replace("\t\n", "\n")
    graph = nx.parse_edgelist(lines.splitlines(), comments=None, delimiter="\t", create_using=nx.MultiDiGraph)
    return replace(_edges(file, graph), directed=None)


def _matrix_market(file: str, text: str) -> Table:
    content = b"%%" + text.lstrip().lstrip("%").encode()
    height, width, entries, _, values, symmetry = mminfo(io.BytesIO(content))
    check_size(file, entries)
    matrix = sparse.coo_array(mmread(io.BytesIO(content), spmatrix=False))
    matrix = sparse.tril(matrix) if symmetry == "symmetric" else matrix
    ids = {"source": pa.array(matrix.row + 1).cast(TEXT), "target": pa.array(matrix.col + 1).cast(TEXT)}
    cells = pa.table(ids if values == "pattern" else ids | {"weight": matrix.data})
    table = Table(file, cells.columns, cells.column_names, lambda row: f"{file}, entry {row + 1}")
    return replace(table, directed=symmetry != "symmetric", bipartite=height != width)
