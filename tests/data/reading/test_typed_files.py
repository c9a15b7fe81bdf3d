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
    assert read(parquet(source=[1, 2], target=[2, None])).dropped == {"rows with no target": 1}
    with pytest.raises(KithlabError, match="lost digits"):
        read(parquet(source=[1e18], target=[2]))
    with pytest.raises(KithlabError, match="damaged"):
        read(content[:-20])


def test_xlsx(read, events):
    rows = [["Films"], [], ["User", "Item", "Rating", "Date"], [7, "007", 2.5, MOMENT]]
    assert events(read(workbook(notes=[["Read me"]], data=rows), "ratings")) == [("7", "007", 2.5, SECONDS)]
    with pytest.raises(KithlabError, match="sheet 'data', row 6: the rating 'good'"):
        read(workbook(data=[*rows, [], [8, 9, "good", MOMENT]]), "ratings")


def test_several_sheets_are_a_question(read, events):
    content = workbook(may=[["from", "to"], [1, 2]], june=[["from", "to"], [3, 4]])
    with pytest.raises(KithlabError, match=r"'may', 'june'.*--sheet"):
        read(content)
    assert events(read(content, sheet="June")) == [("3", "4")]


def test_a_zip_of_one_file(read, events):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("log.csv", "from,to\na,b\n")
    assert events(read(file.getvalue())) == [("a", "b")]


def test_binary_and_nested_columns_that_are_not_used(read, events):
    content = parquet(photo=[b"\xff\xd8"], source=["a"], target=["b"], place=[{"x": 1}], label=[[1.5]])
    assert events(read(content)) == [("a", "b")]


def test_error_cells_and_long_numbers_in_a_workbook(read, events):
    log = read(workbook(data=[["from", "to"], ["ann", "#N/A"], ["ann", "bob"], ["#REF!", "bob"]]))
    assert (events(log), log.dropped) == ([("ann", "bob")], {"rows with no source": 1, "rows with no target": 1})
    with pytest.raises(KithlabError, match=r"row 2: the source .* lost digits"):
        read(workbook(data=[["from", "to"], [1234567890123456789, 1]]))


@pytest.mark.parametrize("far", ["XFD1", "XFD1048576", "ZZ3"])
def test_a_far_cell(read, events, far):
    sheet = (book := openpyxl.Workbook()).active
    for row in ["from", "to"], ["a", "b"], ["b", "c"]:
        sheet.append(row)
    sheet[far] = "x"
    book.save(file := io.BytesIO())
    assert events(read(file.getvalue())) == [("a", "b"), ("b", "c")]
