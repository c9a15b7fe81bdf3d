"""Three invented papers, as each service exports them."""

# ruff: noqa: E501

import io
import json

import pytest
import xlwt

from kithlab.data.attributes import labels
from kithlab.data.ingest import cleaned, coded
from kithlab.errors import KithlabError

PUBMED = """\ufeffPMID,Title,Authors,Citation,First Author,Journal/Book,Publication Year,Create Date,PMCID,NIHMS ID,DOI
"31","Owls, at night","Núñez AB, Okoro C, van Rijn D Jr.","Bird. 2018;1:2.","Núñez AB","Bird","2018","2017/12/30","","","10.1/a"
"32","Larks","Okoro C, Núñez AB, et al.","Bird. 2019;2:3.","Okoro C","Bird","2019","2019/02/03","PMC1","","10.1/b"
"33","Wrens","Okoro C.","Bird. 2020;3:4.","Okoro C","Bird","2020","2020/05/06","","",""
"34","Errata","","Bird. 2020;3:5.","","Bird","2020","2020/05/07","","",""
"""
MEDLINE = """
PMID- 31
OWN - NLM
DP  - 2018 Jan 5
TI  - Owls, at
      night
FAU - Núñez, Ana B
AU  - Núñez AB
AUID- ORCID: 0000-0001
AD  - Owl House, Lima.
FAU - Okoro, Chi
AU  - Okoro C
FAU - van Rijn, Dirk Jr
AU  - van Rijn D Jr
EDAT- 2017/12/30 06:00

PMID- 32
DP  - 2019 Spring
AU  - Okoro C
AU  - Núñez AB
SO  - Bird. 2019;2:3.
"""
OLD_SCOPUS = """\ufeffAuthors,Title,Year,Source title,Cited by,Conference date,Source,EID
"Núñez, A.B., Okoro, C., van Rijn, D.-J., Jr.","Owls",2018,"Bird",3,"1 May 2017 through 3 May 2017",Scopus,2-s2.0-1
"Okoro, C., Núñez, A.B.","Larks",2019,"Bird",,,Scopus,2-s2.0-2
[No author name available],"Errata",2020,"Bird",,,Scopus,2-s2.0-3
"""
SCOPUS_WITH_IDS = """Authors,Author(s) ID,Title,Year,Source title,Source
"Núñez A.B., Okoro C., van Rijn D.","701;702;703;","Owls",2018,"Bird",Scopus
"Okoro C., Núñez A.","702;701;","Larks",2019,"Bird",Scopus
[No author name available],[No author id available],"Errata",2020,"Bird",Scopus
"""
NEW_SCOPUS = """"Authors","Author full names","Author(s) ID","Title","Year","Source title","Source"
"Li W.; Okoro C.; Li W.","Li, Wei (701); Okoro, Chi (702); Li, Wen (703)","701; 702; 703","Owls","2018","Bird","Scopus"
"Okoro C.; Li W.","Okoro, Chi (702); Li, Wei (701)","702; 701","Larks","2019","Bird","Scopus"
"""
WOS_TABS = (
    "PT\tAU\tBA\tAF\tTI\tSO\tID\tU1\tPD\tPY\tDA\tUT\r\n"
    'J\tNunez, AB; Okoro, C; van Rijn, D\t\tNunez, Ana; Okoro, Chi; van Rijn, Dirk\t"Owls" at night\tBIRD\tA; B\t1\tJAN 5\t2018\t2024-01-02\tWOS:1\t\r\n'
    'J\tOkoro, C; Nunez, AB\t\tOkoro, Chi; Nunez, Ana\t"Larks, 5\tBIRD\t\t0\tSPR\t2019\t2024-01-02\tWOS:2\t\r\n'
    'J\t[Anonymous]\t\t[Anonymous]\tWrens of 5"\tBIRD\t\t0\t\t2020\t2024-01-02\tWOS:3\t\r\n'
)
WOS_PLAIN = """\ufeffFN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Nunez, AB
   Okoro, C
   van Rijn, D
AF Nunez, Ana
   Okoro, Chi
   van Rijn, Dirk
TI Owls, at
   night
PY 2018
ER

PT J
AU Okoro, C
   Nunez, AB
EA DEC 2019
ER

EF"""
OPENALEX = """id,display_name,publication_date,publication_year,type,authorships.author.id,authorships.author.display_name,created_date
W1,Owls,2018-01-05,2018,article,https://x.org/A1|https://x.org/A2|https://x.org/A3,Ana Núñez|Chi Okoro|Dirk van Rijn,2020-01-01
W2,Larks,2019-03-01,2019,article,https://x.org/A2||https://x.org/A1|https://x.org/A9999999999,Chi Okoro|E. Fox|A. Núñez|G. Hu,2020-01-02
"""
IEEE = """"Document Title",Authors,"Author Affiliations","Publication Title",Date Added To Xplore,"Publication Year","Online Date"
"On "owls, at night" and more","A. B. Núñez; C. Okoro; D. van Rijn","NA; NA; NA","Bird","5 Jan 2018","2018","5 Jan 2018"
"Larks","C. Okoro; A. B. Núñez","Lark Lab, Lagos; NA","Bird","1 Mar 2019","2019",""
"Front matter","","","Bird","1 Mar 2019","2019",""
"""
RIS = """Provider: Birds, Ltd

TY  - JOUR
AU  - Núñez, A.B.
AU  - Okoro, C.
AU  - van
  Rijn, D.

A2  - Editor, E.
PY  - 2018/01/05/
DP  - Archive 2001
ER  -

TY  - CONF
A1  - Okoro, C.
A1  - Núñez, A.B.
Y1  - 2019///
"""
BIBTEX = r"""% Encoding: UTF-8, by hand
@string{bird = "Bird"}
@Article{owls,
  AUTHOR = {N{\'u}{\~n}ez, Ana and Okoro, Chi AND
            {Owls and Larks, R&D}},
  journal = bird, year = 2018, editor = {Ed Itor}}
@inproceedings{owls, author = "Chi~Okoro and Ana Núñez and others", date = {2019-03-01}, note = {a}, note = {b}}
@book{soon, author = {Okoro, Chi and Fox, Eve}, year = {in press}}
"""


def wos_excel():
    sheet = (book := xlwt.Workbook()).add_sheet("savedrecs")
    rows = [
        [
            "Publication Type",
            "Authors",
            "Book Authors",
            "Article Title",
            "ISBN",
            "Publication Date",
            "Publication Year",
        ],
        ["J", "Nunez, AB; Okoro, C; van Rijn, D", "", "Owls", "", "JAN 5", 2018],
        ["J", "Okoro, C; Nunez, AB", "", "Larks", "", "2019 MAR 1", 2019],
    ]
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(file := io.BytesIO())
    return file.getvalue()


def openalex_lines():
    papers = {2018: ["A1", "A2", "A3"], 2019: ["A2", "A1"]}
    works = ({"publication_year": y, "authorships": [{"author": {"id": a}} for a in ids]} for y, ids in papers.items())
    return "\n".join(map(json.dumps, works))


EXPORTS = {
    "PubMed": (PUBMED, "Núñez AB|Okoro C|van Rijn D Jr"),
    "MEDLINE": (MEDLINE, "Núñez AB|Okoro C|van Rijn D Jr"),
    "old Scopus": (OLD_SCOPUS, "Núñez, A.B.|Okoro, C.|van Rijn, D.-J., Jr."),
    "Scopus with ids": (SCOPUS_WITH_IDS, "701|702|703"),
    "new Scopus": (NEW_SCOPUS, "701|702|703"),
    "Web of Science, tabs": (WOS_TABS.encode("utf-16"), "Nunez, AB|Okoro, C|van Rijn, D"),
    "Web of Science, plain": (WOS_PLAIN, "Nunez, AB|Okoro, C|van Rijn, D"),
    "Web of Science, Excel": (wos_excel(), "Nunez, AB|Okoro, C|van Rijn, D"),
    "OpenAlex": (OPENALEX, "https://x.org/A1|https://x.org/A2|https://x.org/A3"),
    "OpenAlex, JSON": (openalex_lines(), "A1|A2|A3"),
    "IEEE": (IEEE, "A. B. Núñez|C. Okoro|D. van Rijn"),
    "RIS": (RIS.replace("\n", "\r\n"), "Núñez, A.B.|Okoro, C.|van Rijn, D."),
    "BibTeX": (BIBTEX, "Núñez, Ana|Okoro, Chi|Owls and Larks, R&D"),
}


@pytest.mark.parametrize("service", EXPORTS)
def test_an_export_needs_no_setting(read, events, service):
    content, names = EXPORTS[service]
    a, b, c = names.split("|")
    assert events(read(content, "links")) == [(a, b, 2018), (a, c, 2018), (b, c, 2018), (a, b, 2019)]


def test_authors_that_go_by_their_ids_are_labelled_by_name(read):
    logs = [read(NEW_SCOPUS, "links")]
    dataset = cleaned(logs, coded(logs, "links", 0, ("log",)), {})[0]
    names = labels(dataset.tables, "nodes", ids := dataset.ids.text)
    assert (ids.to_pylist(), names.to_pylist()) == (["701", "702", "703"], ["Li W.", "Okoro C.", "Li W."])
    assert read(OPENALEX, "links").labels["https://x.org/A3"] == "Dirk van Rijn"


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (
            ["Ito A, Bell CD; Birds, Bats and Bees Group.", "Bell CD, Ito A."],
            "Ito A|Bell CD|Birds, Bats and Bees Group",
        ),
        (["Ito A, Bell CD.", "Bell CD; Owl Group.", "Ito A; Owl Group."], "Ito A|Bell CD|Owl Group"),
        (["Ito, A., Bell, C. D., & Roy, É.", "Roy, É., & Ito, A."], "Ito, A.|Bell, C. D.|Roy, É."),
        (["Ito A, Bell CD.", "Bell CD, Ito A.", "Birds, Bats and Bees Group."], "Ito A|Bell CD"),
        (["SMITH, J; ITO, A", "BELL, C; ROY, E"], "SMITH, J|ITO, A|BELL, C|ROY, E"),
        (["Ito, A, Bell, CD", "Bell, CD, Ito, A"], "Ito, A|Bell, CD"),
        (["Ai Ito, Cy Bell and Eve Roy", "Cy Bell, Eve Roy, Ai Ito et al."], "Ai Ito|Cy Bell|Eve Roy"),
        (["Ito, Ai and Bell, Cy and others", "Bell, Cy and\n {Cats and Dogs}"], "Ito, Ai|Bell, Cy|Cats and Dogs"),
        (["Ito, Ai and Bell, Cy", "Bell, Cy"], "Ito, Ai|Bell, Cy"),
        (["Ai Ito; Cy\nBell; ...", "Cy Bell;\nAi Ito."], "Ai Ito|Cy Bell"),
        (["Ito, Ai B., Jr.; Bell, Cy", "Bell, Cy; Roy, Eve"], "Ito, Ai B., Jr.|Bell, Cy|Roy, Eve"),
        (["Ai Ito\nCy Bell", "Cy Bell\nEve Roy"], "Ai Ito|Cy Bell|Eve Roy"),
        (["['ai', None, 'cy']", "['cy' 'eve']", "[]", "NA"], "ai|cy|eve"),
        ([r'["a\/i", "\u00e9ve\ud83e\udd89", null]'], "a/i|éve🦉"),
    ],
)
def test_who_is_in_a_list(read, cells, names):
    rows = "".join('"{}",2020\n'.format(cell.replace('"', '""')) for cell in cells)
    log = read(f"authors,year\n{rows}", "links")
    assert {*log.first.to_pylist(), *log.second.to_pylist()} == set(names.split("|"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BIBTEX.replace("{Ed Itor}}", "{Ed Itor"), "line 3: this entry's braces"),
        (RIS.replace("ER  -\n", ""), "does not end with the line ER"),
        ("%0 Journal Article\n%A Ito, A\n%A Bell, C\n", "EndNote.*export RIS"),
    ],
)
def test_broken_references(read, content, message):
    with pytest.raises(KithlabError, match=message):
        read(content, "links")
