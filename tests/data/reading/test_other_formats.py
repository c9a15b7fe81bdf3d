"""Graph files, JSON, folders, and files that are too large in some way."""

import gzip
import io
import json
import zipfile

import networkx as nx
import pandas as pd
import pytest

import kithlab
from kithlab.errors import KithlabError

EDGES = [("Zoë A", "007", 2.5), ("007", "7", 1)]


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_graph_files(read, events, write, kind):
    (graph := kind()).add_weighted_edges_from(EDGES)
    write(graph, file := io.BytesIO())
    log = read(file.getvalue())
    assert (events(log), log.directed_hint) == (EDGES, graph.is_directed())


@pytest.mark.parametrize(
    ("text", "expected", "directed", "bipartite"),
    [
        ('% c\n*Vertices 2\n 1 "a" 0.1 0.2 0.5\n 2 "b"\n*Arcs\n*Edges\n1 2 3\n', [("a", "b", 3)], False, False),
        ("*Network x\n*Vertices 3\n*Arcs\n2 1\n", [("2", "1")], True, False),
        ('*Vertices 3 1\n1 "u"\n2 "x"\n3 "y"\n*Edges\n1 2\n3 1\n', [("u", "x"), ("u", "y")], False, True),
        (
            'Creator "x, y"\ngraph\n[ node [ id 4 label "a" ] node [ id 5 label "a" ]'
            + " edge [ source 4 target 5 value 2 ]" * 2
            + "]",
            [("4", "5", 2)] * 2,
            False,
            False,
        ),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n% c\n3 3 1\n2 1\n", [("2", "1")], False, False),
        ("%MatrixMarket matrix coordinate integer general\n2 3 1\n1 1 4\n", [("1", "1", 4)], True, True),
        ("%%MatrixMarket matrix array real general\n2 2\n0\n3\n0\n0\n", [("2", "1", 3)], True, False),
        ("(1, 2) (3, 4)\n(3, 4) (0, 0)\n", [("(1, 2)", "(3, 4)"), ("(3, 4)", "(0, 0)")], None, False),
        ("a b {'weight': 3}\nb c {}\n", [("a", "b", 3), ("b", "c", 1)], None, False),
        ("Source,Target,Type,Id,Label,Weight\na,b,Undirected,0,,2\n", [("a", "b", 2)], False, False),
    ],
)
def test_what_graph_files_say_of_themselves(read, events, text, expected, directed, bipartite):
    log = read(text)
    assert (events(log), log.directed_hint, log.bipartite) == (expected, directed, bipartite)


@pytest.mark.parametrize(
    "write", [lambda rows: "\n".join(map(json.dumps, rows)), lambda rows: json.dumps(rows, indent=1)]
)
def test_json(read, events, write):
    rows = [
        {"reviewerID": 2**64 + 1, "asin": "007", "overall": 4.5, "unixReviewTime": 1500000000, "style": {"size": 1}},
        {"asin": 7, "reviewerID": "b", "unixReviewTime": 1500000001, "overall": "2", "style": ["\ud83e"]},
        {"reviewerID": "c", "asin": "x", "overall": None},
    ]
    log = read(write(rows), "ratings")
    assert events(log) == [(str(2**64 + 1), "007", 4.5, 1500000000), ("b", "7", 2, 1500000001)]
    assert log.dropped == {"rows with no rating": 1}


def test_a_folder_of_parts(tmp_path):
    files = {"part-0.csv": "from,to\na,b\n", "part-1.csv": "from,to\n", "part-2.csv": "from,to\nb,c\n", "_SUCCESS": "1"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert kithlab.read(tmp_path).to_numpy().tolist() == [["a", "b"], ["b", "c"]]
    (tmp_path / "part-3.csv").write_text("from,to\nc,d\n1.2E+15,e\n")
    with pytest.raises(KithlabError, match=r"part-3\.csv, line 3"):
        kithlab.read(tmp_path)
    (tmp_path / "people.csv").write_text("user,age\n1,30\n")
    with pytest.raises(KithlabError, match=r"people\.csv and part-0\.csv have different columns"):
        kithlab.read(tmp_path)


def test_a_partitioned_parquet_folder(tmp_path):
    frame = pd.DataFrame({"source": [1, 2], "target": [2, 3], "year": [2020, 2021]})
    frame.to_parquet(tmp_path, partition_cols=["year"])
    assert kithlab.read(tmp_path).to_numpy().tolist() == frame.to_numpy().tolist()


def packed(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("log.csv", content)
    return file.getvalue()


REFUSED = {
    "one long line": (lambda: "a" * 2**21, "longer than 1 MB"),
    "one line of cells": (lambda: "1," * 400_000, "the limit is 5,000"),
    "a wide table": (lambda: ("1," * 50_000 + "\n") * 3, "the limit is 5,000"),
    "a zip": (lambda: packed(b"1,2\n" * 25_000_000), "100 times its size"),
    "a gzip": (lambda: gzip.compress(b"1,2\n" * 2**20) * 1500, "100 times its size"),
    "a nested cell": (lambda: "authors,year\n" + "[" * 50_000 + "]" * 50_000 + ",2020\n", "line 2.*not a list"),
    "nested JSON": (lambda: '{"a":' * 50_000, "too deeply nested"),
    "a graph as JSON": (lambda: json.dumps(nx.node_link_data(nx.path_graph(3))), "no list of events"),
    "DOT": (lambda: "digraph G {\na -> b;\n}\n", "DOT.*GraphML"),
    "GEXF": (lambda: "\n".join(nx.generate_gexf(nx.path_graph(3))), "XML.*GraphML"),
    "mixed Pajek": (lambda: "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", "one section"),
    "namesakes in Pajek": (lambda: '*Vertices 2\n1 "a"\n2 "a"\n*Edges\n1 2\n', "same label"),
    "mixed Gephi": (lambda: "Source,Target,Type\na,b,Directed\nb,c,Undirected\n", "--directed or --undirected"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_by_name(read, name):
    make, message = REFUSED[name]
    with pytest.raises(KithlabError, match=message):
        read(make(), "links")
