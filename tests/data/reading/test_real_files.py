import pytest

from kithlab.config.source import Source
from kithlab.data.fetch import locate
from kithlab.data.reading.log import read_log


@pytest.mark.parametrize(
    ("name", "task", "rows", "first_event"),
    [
        ("twitter/train.txt.gz", "contacts", 170_425, ("0", "1", 1)),
        ("mathoverflow/sx-mathoverflow.txt.gz", "contacts", 506_550, ("1", "4", 1254192988)),
        ("slashdot/soc-Slashdot0902.txt.gz", "contacts", 948_464, ("0", "0")),
        ("ucsocial/out.opsahl-ucsocial.gz", "contacts", 59_835, ("1", "2", 1, 1082008561)),
        ("online-retail/invoices.csv.gz", "contacts", 541_909, ("17850", "85123A", 6, 1291191960)),
        ("undirected/USAir.txt", "links", 2_126, ("0", "1")),
        ("dblp/dblp-all.tsv.gz", "links", 164_065, ("Claudio Gentile", "Peter Auer", 2000)),
        ("movietweetings/ratings.dat.gz", "ratings", 100_000, ("1", "1074638", 7, 1365029107)),
        ("ml-latest-small/ratings.csv.gz", "ratings", 100_836, ("1", "1", 4, 964982703)),
        ("ml-100k/u.data", "ratings", 100_000, ("196", "242", 3, 881250949)),
    ],
)
def test_public_files_need_no_settings(reference_file, name, task, rows, first_event):
    log = read_log(*locate(Source(path=str(reference_file(name)))), task)
    numbers = [column[0] for column in (log.value, log.time) if column is not None]
    assert (log.rows_read, (log.first[0].as_py(), log.second[0].as_py(), *numbers)) == (rows, first_event)


@pytest.mark.parametrize(
    ("name", "task", "rows", "firsts", "earliest"),
    [
        ("collegemsg", "contacts", 59_835, 1_350, 1082040960),
        ("ml-latest-small", "ratings", 100_004, 671, 789652009),
    ],
)
def test_bundled_logs(name, task, rows, firsts, earliest):
    log = read_log(*locate(Source(name=name)), task)
    assert (len(log.first), len(log.first.unique()), log.time.min()) == (rows, firsts, earliest)


def test_bundled_papers():
    log = read_log(*locate(Source(name="dblp")), "links")
    assert (log.rows_read, len(log.first), log.time.min(), log.time.max()) == (16_318, 125_378, 2010, 2020)
    assert "Stephan Günnemann" in log.second.to_pylist()
