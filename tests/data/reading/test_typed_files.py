import io
import zipfile
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kithlab.errors import KithlabError

MOMENT, SECONDS = datetime(2004, 4, 15), 1081987200


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_parquet(read, events):
    content = parquet(
        user=[7.0],
        item=pa.array(["007"]).dictionary_encode(),
        rating=pa.array([0.2], pa.float32()),
        time=[MOMENT],
    )
    assert events(read(content, "ratings", scale=(0.1, 0.2))) == [("7", "007", 0.2, SECONDS)]
    assert events(read(parquet(authors=[["b", "a"], None], year=[2010, 2011]))) == [("a", "b", 2010)]
    with pytest.raises(KithlabError, match="row 2: the target is empty"):
        read(parquet(source=[1, 2], target=[2, None]))
    with pytest.raises(KithlabError, match="lost digits"):
        read(parquet(source=[1e18], target=[2]))
    with pytest.raises(KithlabError, match="damaged"):
        read(content[:-20])


def test_xlsx(read, events):
    rows = [["Films"], [], ["User", "Item", "Rating", "Date"], [7, "007", 2.5, MOMENT]]
    assert events(read(workbook(notes=[["Read me"]], data=rows), "ratings")) == [("7", "007", 2.5, SECONDS)]
    with pytest.raises(KithlabError, match="sheet 'data', row 6: the rating is empty"):
        read(workbook(data=[*rows, [], [8, 9, None, MOMENT]]), "ratings")


def test_several_sheets_are_a_question(read, events):
    content = workbook(may=[["from", "to"], [1, 2]], june=[["from", "to"], [3, 4]])
    with pytest.raises(KithlabError, match=r"'may', 'june'.*--sheet"):
        read(content)
    assert events(read(content, sheet="June")) == [("3", "4")]


def test_a_zip_of_one_file(read, events):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("log.csv", "from,to\na,b\n")
    assert events(read(file.getvalue())) == [("a", "b")]
