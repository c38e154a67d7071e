import csv
import io
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from salvo.cli.failure import Failure
from salvo.cli.inputs.roster import RosterRow, read_roster

ZOE = ("Zoë Ng", "zoe@example.edu", "00123")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("roster") / "class"


def read(path, text=None, encoding="utf-8"):
    if text is not None:
        path.write_bytes(text.encode(encoding))
    return [(row.name, row.email, row.id) for row in read_roster(str(path))]


@pytest.mark.parametrize(
    "text",
    [
        '"First name",Surname,"ID number",Institution,"Email address"\nZoë,Ng,00123,,zoe@example.edu',
        "sep=;\r\nMatrikelnummer;Name;Vorname;E-Mail\r\n00123;Ng;Zoë;zoe@example.edu\r\n;;;\r\n",
        "Name\tSurname\tE-mail\tStudent #\n Zoe\u0308 \tNg\tzoe@example.edu\t'00123",
        'Student|ID|SIS User ID|Email\nZoë Ng|7|="00123"|zoe@example.edu',
        "Name,Last name,Email,ID\nZoë Ng,Ng,zoe@example.edu,00123\nName,Last name,Email,ID",
    ],
)
def test_the_usual_exports_read_alike(path, text):
    assert read(path, text) == read(path, text, "utf-16") == [ZOE]


def test_lines_are_counted_as_in_the_file_and_two_students_may_share_a_name(path):
    path.write_text('Algorithms, autumn\n\nName;ID;Note\n李明;01;"two\nlines"\n\n李明;1\n')
    assert read_roster(str(path)) == [RosterRow("李明", "", "01", 4), RosterRow("李明", "", "1", 7)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "no row of headings"),
        ("Ann,ann@example.edu", "no row of headings"),
        ("Name,Email", "no students"),
        ("Name,Group\nAnn,1", "need Email or Student number"),
        ("First name,ID\nAnn,1", "need Name"),
        ("Name,Email,E-mail\nAnn,a@x.edu,b@x.edu", r"Columns 2 \('Email'\) and 3"),
        ("Name,Email,Code\nAnn,a@x.edu,00123", "Column 3 .* student numbers"),
        ("Name,ID,Contact\nAnn,1,a@x.edu", "Column 3 .* e-mail addresses"),
        ("Name,ID\nNg, Zoe,1", "Line 2: it has more cells"),
        ("Name,ID\n,1\nTotal: 1", "(?s)Line 2: it has no name.*Line 3: 'Total: 1' has no e-mail"),
        ("Name,Email\nAnn,ann at x", "Line 2: 'ann at x' is not"),
        ("Name,Email\nAnn,a@x.edu\nBo,A@x.edu", "Line 3: .* on line 2 too"),
        ("Name,ID\nAnn,1.23457E+11", "Line 2: a spreadsheet has rewritten"),
        ('Email,Name\na@x.edu,"Ann\nb@x.edu,Bo', "line 2: .* quotation marks"),
        ('ID,Name\n1,"Ann\n2,Bo', "line 2: .* quotation marks"),
        ("Name,ID\nJosé,1", "Line 2: .* garbled"),
        pytest.param("Name,ID\n" + "Ann,1\n" * 20_000, "limit of 20,000 rows", id="long"),
    ],
)
def test_a_doubt_is_named(path, text, named):
    with pytest.raises(Failure, match=named):
        read(path, text, "cp1252")


def test_a_workbook_gives_the_zeros_that_it_shows_from_the_sheet_with_the_list(path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Class")
    for row in (["Algorithms"], [], ["Student number", "Name", "Email"], [123, *ZOE[:2]], [45678.0, "Bo"]):
        sheet.append(row)
    sheet["A4"].number_format = "00000"
    book.save(path)
    assert read_roster(str(path)) == [RosterRow(*ZOE, 4), RosterRow("Bo", "", "45678", 5)]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(Failure, match="'Class' and 'Class Copy'"):
        read(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(Failure, match="cannot be read as a workbook"):
        read(path)


@pytest.mark.parametrize(("far", "named"), [("A20500", "20,000 rows"), ("GS2", "200 columns")])
def test_a_cell_past_a_workbooks_limits_is_refused_unless_it_is_empty(path, far, named):
    book = Workbook()
    for row in (["Name", "Email", "Student number"], ZOE):
        book.active.append(row)
    book.active[far].number_format = "00000"
    book.save(path)
    assert read(path) == [ZOE]
    book.active[far] = "Bo"
    book.save(path)
    with pytest.raises(Failure, match=named):
        read(path)


def save_ods(path, styles="", more=()):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="123"/>'
    rows = (text("Name") + text("ID"), text("Zoë Ng") + number, *more)
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<x>{styles}<table:table table:name="A">{table}</table:table></x>')


def test_an_opendocument_sheet_is_read_unless_it_would_lose_zeros_or_is_too_large(path):
    save_ods(path)
    assert read(path) == [("Zoë Ng", "", "123")]
    for styles, named in (
        ('<number:number number:min-integer-digits="5"/>', "leading zeros"),
        (" " * (51 << 20), "limit of 50 MiB"),
    ):
        save_ods(path, styles)
        with pytest.raises(Failure, match=named):
            read(path)


def test_an_opendocument_sheet_past_the_limits_is_refused(path):
    far = '<table:table-cell office:value-type="float" office:value="1"/>'
    gap = '<table:table-cell table:number-columns-repeated="200"/>'
    for more, named in (
        ([gap + far], "200 columns"),
        (["<table:table-cell/>"] * 20_500 + [far], "20,000 rows"),
    ):
        save_ods(path, more=more)
        with pytest.raises(Failure, match=named):
            read(path)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    names=st.lists(st.text('aZé李ع,;|"-', min_size=1, max_size=8), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t|"),
    order=st.permutations(range(3)),
    title=st.sampled_from([[], [["Class list, 2; final"], []]]),
)
def test_any_class_comes_back_as_it_was_written(path, names, separator, order, title):
    students = [(name, f"s{n}@example.edu", f"{n:06}") for n, name in enumerate(names)]
    rows = [[row[column] for column in order] for row in [("Name", "Email", "Student ID"), *students]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(title + rows)
    assert read(path, text.getvalue()) == students
