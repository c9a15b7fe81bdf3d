import bz2
import gzip
import lzma
import re

import pytest

from kithlab.data.reading import limits
from kithlab.errors import KithlabError

CLEAN = "source,target,weight,time\nJosé,007,2.5,1700000000\n7,Na,1,1700000060\n1e5,José,3,1700000120\n"
ROWS = CLEAN.split("\n", 1)[1]
EVENTS = [("José", "007", 2.5, 1700000000), ("7", "Na", 1, 1700000060), ("1e5", "José", 3, 1700000120)]
VARIANTS = {
    "clean": CLEAN,
    "no header": ROWS,
    "tabs": CLEAN.replace(",", "\t"),
    "runs of tabs": CLEAN.replace(",", "\t").replace("7\tNa", "7\t\tNa"),
    "bars": CLEAN.replace(",", "|"),
    "colons": CLEAN.replace(",", "::"),
    "aligned": "".join("".join(f"{cell:>12}" for cell in row.split(",")) + "\n" for row in CLEAN.split()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": ROWS.replace(",", ";").replace(".", ","),
    "decimal commas, spaces": ROWS.replace(",", " ").replace(".", ","),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Messages, by sender\n\n" + CLEAN,
    "title as wide as the table": "Messages,,,\nExported,2024-01-01,,\n,,,\n" + CLEAN,
    "title, no header": "Messages of May\n\n" + ROWS,
    "excel's note": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quoted and padded": re.sub(r"[^,\n]+", r' "\g<0>" ', CLEAN),
    "quoted, with spaces": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace("060\n", "060,\n"),
    "synonyms": "FROM,To,Count,Time Stamp\n" + ROWS,
    "row numbers": "source,target,weight,time\n" + "".join(f"{n},{r}\n" for n, r in enumerate(ROWS.split(), 1)),
    "pandas index": ",source,target,weight,time\n" + "".join(f"{n},{r}\n" for n, r in enumerate(ROWS.split())),
    "joined files": CLEAN.replace("1e5", "source,target,weight,time\n1e5"),
    "snap": "# Directed graph\n# Nodes: 5\n# SRC\tDST\tWeight\tUNIXTS\n" + ROWS.replace(",", " "),
    "konect": "% asym positive\n% 3 5 5\n" + ROWS.replace(",", " ").replace(" 1700", "\t1700"),
    "comment inside": CLEAN.replace("1e5", "# after the break\n1e5"),
    "separate accents": CLEAN.replace("é", "e\u0301", 1),
    "milliseconds": re.sub(r"(17\d{8})", r"\g<1>000", CLEAN),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_gives_the_clean_result(read, events, variant):
    log = read(VARIANTS[variant])
    assert events(log) == EVENTS
    assert log.rows_read - sum(log.dropped.values()) == 3


@pytest.mark.parametrize("header", ["", "source,target\n"])
@pytest.mark.parametrize("separator", [",", "\t", "::"])
@pytest.mark.parametrize("odd", ["#tag", "%20", "<script>", "=1+1", "a; b", "$x^2$", '5" disk', "王伟"])
def test_odd_ids_are_kept_in_any_row(read, events, odd, separator, header):
    pairs = [(odd, "ann"), ("ann", "bob"), (odd, "bob"), ("bob", odd)]
    text = header.replace(",", separator) + "".join(f"{a}{separator}{b}\n" for a, b in pairs)
    assert events(read(text)) == pairs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('from,to\n"Doe, J.","a ""b""\nc"\n', [("Doe, J.", 'a "b"\nc')]),
        ('from\tto\n"Al" Y\tbob\n"x\tbob\nann\t5"\n', [('"Al" Y', "bob"), ('"x', "bob"), ("ann", '5"')]),
        ('"Mary  Ann"   bob\nbob  "Li Na"\n', [("Mary  Ann", "bob"), ("bob", "Li Na")]),
        ("from       to\nMary Ann   bob\nbob        Li Na\n", [("Mary Ann", "bob"), ("bob", "Li Na")]),
        ("Doe, J.;Roe, A.\nRoe, A.;Poe, E.\n", [("Doe, J.", "Roe, A."), ("Roe, A.", "Poe, E.")]),
        ("<script>|x\n007|=1+1\n", [("<script>", "x"), ("007", "=1+1")]),
        ('7;"a; b";2,5\n8;x;1,0\n', [("7", "a; b", 2.5), ("8", "x", 1)]),
        ('"Doe, J." "A ""B"" C"\n"Roe, A." x\n', [("Doe, J.", 'A "B" C'), ("Roe, A.", "x")]),
        ("#tag 1\n2 1\n2 3\n", [("#tag", "1"), ("2", "1"), ("2", "3")]),
        ("#source,target\n1,2\n", [("1", "2")]),
        ('from,to\n"# 1 fan",bob\n', [("# 1 fan", "bob")]),
        ("#,from,to\n1,a,b\n", [("a", "b")]),
        ("#\tfrom\tto\n1\ta\tb\n", [("a", "b")]),
        ("user1,user2\nuser3,user4\n", [("user1", "user2"), ("user3", "user4")]),
        ("user1,user2\nann,bob\n", [("ann", "bob")]),
        ("a,b\nb,c\nfrom,to\nc,a\n", [("a", "b"), ("b", "c"), ("from", "to"), ("c", "a")]),
        ("ann,bob\ncy,dee\n", [("ann", "bob"), ("cy", "dee")]),
        ("mentor,pupil\n1,2\n2,3\n", [("1", "2"), ("2", "3")]),
        ("from,to\n1,2.0\n2,3.0\n", [("1", "2"), ("2", "3")]),
        ("%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 0.5\n", [("1", "2", 0.5)]),
    ],
)
def test_quotes_comments_and_first_rows(read, events, text, expected):
    assert events(read(text)) == expected


def test_a_first_row_that_may_be_a_header_is_a_question(read):
    text = "mentor,pupil\nann,bob\nbob,cy\ncy,ann\n"
    with pytest.raises(KithlabError, match=r"line 1: is 'mentor, pupil' a header.*--no-header.*data\.header"):
        read(text)
    assert len(read(text, header=True).first) == 3
    assert len(read(text, header=False).first) == 4


def test_what_is_dropped_or_changed_is_counted(read):
    log = read("Title\n\nfrom,to\n a,b\n\n# note\nfrom,to\nJose\u0301,b\n")
    assert log.rows_read == 6
    assert log.dropped == dict.fromkeys(
        ["lines above the table", "blank rows", "comment lines", "repeats of the header"], 1
    )
    assert list(log.changed.values()) == [1, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n \n# nothing\n", "no rows of data"),
        ("from,to\n", "a header but no rows"),
        ("# c\n\n1 2 1\n\n# c\n3 4\n5 6 1\n7 8 1\n", "line 6: the row '3 4' is too short"),
        ("1,2\n3,4,1\n5,6,1\n", "line 1: the row '1,2' is too short"),
        ("from,to,weight\na,b,1\na,c,2,5\nb,c,1\n", "line 3: .* too long"),
        ("from,to,weight\na,b,1,5\na,c,2,5\n", "line 2: .* too long"),
        ('from,to\na,b\n\n# c\n  \n"c,d\n', "line 6: the source .* a quote that does not close"),
        ('from,to,note\na,b,"x\n\ny"\n# c\nb,1.2E+15,z\n', "line 6: the target .* lost digits"),
        ('from,to,note\na,b,"x\ny"\nb\nc,d,e\n', "line 4: the row 'b' is too short"),
        ("ann\nbob\n", "two columns of ids.*--separator"),
        ('{"from": 1, "to": 2}\n{"from": 1,\n', "cut short.*line 3"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or cut short"),
        (b"from,to\na,\x81\x8d\n", "line 2: .*--encoding"),
        ("from,to\na,b\n".encode("utf-16-le"), "--encoding"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(read, content, message):
    with pytest.raises(KithlabError, match=rf"log\.txt.*{message}"):
        read(content)


def test_stated_encoding_and_separator(read, events):
    text = "王伟→李娜\n李娜→张敏\n".encode("gb18030")
    assert events(read(text, encoding="gb18030", separator="→")) == [("王伟", "李娜"), ("李娜", "张敏")]


def test_the_limit_on_rows(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(KithlabError, match="limit is 2 rows"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"from,to\n7,8\n1.23457E+17,5\n", "line 3.*lost digits"),
        (b"from,to\na@x.org,b@x.org\na@x.org; c@x.org,b@x.org\n", "line 3.*several addresses"),
        ("from,to\nJosé,Ann\n".encode() + "José,Bo\n".encode("cp1252"), "line 2.*wrong encoding"),
    ],
)
def test_cells_that_would_merge_or_split_people_are_refused(read, content, message):
    with pytest.raises(KithlabError, match=message):
        read(content)
