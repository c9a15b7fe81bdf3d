"""Files that look like another kind, and kinds that look plain."""

import networkx as nx
import pytest

from kithlab.errors import KithlabError

PLACES = "from,to\nOhio,Virginia\nVirginia,Ohio\nSudan,Guinea\nGuinea,Sudan\n"


def test_a_name_with_a_space_is_one_id_in_the_test_file_too(read, events):
    log = read(PLACES + "Ohio,West Virginia\nOhio,South Sudan\n")
    assert events(log)[-2:] == [("Ohio", "West Virginia"), ("Ohio", "South Sudan")]
    assert log.settled.member_separator == "none"


def test_commas_between_rare_ids_raise_a_question(read, events):
    with pytest.raises(KithlabError, match="not clearly a list"):
        read(text := 'user,item\nann,"p1,p2"\nbo,"p3,p4,p5"\nbo,Others\n', "items")
    assert [item for _, item in events(read(text, "items", member_separator=","))] == [
        "p1",
        "p2",
        "p3",
        "p4",
        "p5",
        "Others",
    ]


@pytest.mark.parametrize("domain", ["", "@x.org"])
@pytest.mark.parametrize("form", ["{%s,%s}", "frozenset({'%s', '%s'})", 'c(""%s"", ""%s"")', "['%s', '%s']"])
def test_a_set_of_recipients_loses_its_brackets(read, events, form, domain):
    a, b, c = (name + domain for name in ("al", "bo", "cy"))
    assert events(read(f'from,to\n{a},"{form % (b, c)}"\n{b},"{form % (a, c)}"\n')) == [(a, b), (a, c), (b, a), (b, c)]


def test_an_at_sign_makes_no_address(read):
    assert read("user,item\n1,lib@4 core\n2,lib@4 extras\n").second.to_pylist() == ["lib@4 core", "lib@4 extras"]


@pytest.mark.parametrize("write", [nx.generate_graphml, nx.generate_gml])
def test_a_graph_of_two_kinds_of_node_has_its_users_first(read, events, write):
    graph = nx.Graph([("tea", "ann"), ("ann", "jam"), ("jam", "bo")])
    with pytest.raises(KithlabError, match="which nodes are users"):
        read("\n".join(write(graph)), "items")
    nx.set_node_attributes(graph, {"ann": 0, "bo": 0, "tea": 1, "jam": 1}, "bipartite")
    assert sorted(events(read("\n".join(write(graph)), "items"))) == [("ann", "jam"), ("ann", "tea"), ("bo", "jam")]
    assert sorted(events(read("*Vertices 4 2\n*Edges\n3 1\n2 4\n", "items"))) == [("1", "3"), ("2", "4")]


def test_two_stray_quotes_swallow_no_rows_and_a_note_may_still_have_lines(read, events):
    text = 'from,to,note\na,b,"great\nb,c,ok\nc,d,15"\nd,a,"Hi Al,\nyes, thanks, bye"\n'
    assert events(read(text)) == [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]


@pytest.mark.parametrize("written", ["1.2345678E7", "1.2345678e+07", "12345678.00", "12345678,0"])
def test_a_whole_number_in_another_spelling_is_the_same_id(read, events, written):
    assert events(read(f"source;target\n12345678;5\n5;{written}\nadmin;7\n"))[1] == ("5", "12345678")


@pytest.mark.parametrize("written", ["1.234567890123457E18", "1.23457e+06"])
def test_a_rounded_one_is_refused(read, written):
    with pytest.raises(KithlabError, match="lost digits"):
        read(f"source,target\n1,2\n2,{written}\n")


@pytest.mark.parametrize("code", ["-1.0", "-999"])
def test_a_negative_code_among_ids_raises_a_question(read, code):
    with pytest.raises(KithlabError, match="may mean no value"):
        read(f"source,target\n1,2\n2,{code}\n3,1\n")


def test_a_rating_that_serves_as_the_weight_is_doubted_as_a_rating(read):
    with pytest.raises(KithlabError, match="'99' may mean no value"):
        read("user,item,rating\na,x,4\nb,x,99\nb,y,2\n", "items", columns={"weight": "rating"})
    assert list(read("user,item,weight\na,x,4\nb,x,99\nb,y,-1\n", "items").value) == [4, 99, -1]


@pytest.mark.parametrize(
    ("header", "task"),
    [
        *((header, "contacts") for header in ("dstip,srcip", "toaddr,fromaddr", "called_number,calling_number")),
        *((header, "items") for header in ("prod_id,cust_id", "hotel_id,guest_id", "ItemNr,KundenNr")),
    ],
)
def test_a_header_that_has_the_second_role_first_is_believed(read, events, header, task):
    assert events(read(f"{header}\n1,2\n3,4\n5,2\n", task))[0] == ("2", "1")


def test_a_books_year_is_not_the_time_of_its_rating_but_a_friendships_date_is_its_own(read):
    assert read("user,book,rating,publication_year\n1,2,3,1966\n2,3,4,1970\n", "ratings").time is None
    assert len(read("source,target,friends_since\n1,2,2020-01-05\n2,3,2021-03-04\n").time) == 2


def test_references_are_told_by_their_records_alone(read, events):
    entry = "@article{key,\n author = {Lee, A. and Kim, B.},\n year = 2020\n}\n"
    assert events(read("Exported on January 2, 2024\n\n" + entry, "links")) == [("Kim, B.", "Lee, A.", 2020)]
    assert events(read('from,to,note\na,b,"x\nPT J\nAU y"\nb,c,z\n')) == [("a", "b"), ("b", "c")]
    page = '{"meta": {}, "results": [{"publication_year": 2020, "authors": ["a", "b"]}]}'
    assert events(read(page, "links")) == [("a", "b", 2020)]
    with pytest.raises(KithlabError, match="no list of events"):
        read('{"source": {"0": "a", "1": "b"}, "target": {"0": "b", "1": "c"}}')
