import csv
import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from openpyxl import Workbook
from typer.testing import CliRunner

from hearthwatch.actions.actor import operator
from hearthwatch.actions.enrolling import EXAMPLE, enrol
from hearthwatch.errors import InputError
from hearthwatch.services.cli.main import load
from hearthwatch.store.connection import connect
from hearthwatch.store.people import households, watches

OPERATOR = operator(1_800_000_000_000)


@pytest.fixture
def team(db):
    return households.ensure_team(db, "provider")


def test_the_example_gives_a_resident_a_home_with_rooms_and_a_watch(db, team):
    (enrolled,) = enrol(db, OPERATOR, team, EXAMPLE.encode())
    assert households.resident(db, enrolled.resident_id).phone == "01632 960001"
    assert households.home(db, enrolled.home_id).address == "1 Example Road, Anytown"
    assert [room.kind for room in households.rooms(db, enrolled.home_id)] == [
        "bedroom",
        "bathroom",
        "kitchen",
    ]
    assert [watch.token_hash for watch in watches.watches(db)] == [watches.hash_token(enrolled.token)]


def test_two_hundred_residents_enrol_from_a_sheet_as_people_save_it(db, team):
    rows = "".join(f"Simulated {i}; europe/paris ;{i};+33 {i}\r\n" for i in range(200))
    sheet = "\ufeffOur residents\r\n\r\nFull Name;Time Zone;Client no;Telephone\r\n" + rows + ";;;\r\n"
    enrolled = enrol(db, OPERATOR, team, gzip.compress(sheet.encode()))
    assert len({one.token for one in enrolled}) == len({one.home_id for one in enrolled}) == 200
    assert households.resident(db, enrolled[7].resident_id).phone == "+33 7"


def test_residents_enrol_from_a_workbook(db, team):
    book, saved = Workbook(), io.BytesIO()
    for row in (["Name", "Time zone", "Home", "Rooms"], ["Simulated", "Europe/Paris", 12, "wc\nkitchen"]):
        book.active.append(row)
    book.save(saved)
    (enrolled,) = enrol(db, OPERATOR, team, saved.getvalue())
    assert households.home(db, enrolled.home_id).name == "12"
    assert [room.name for room in households.rooms(db, enrolled.home_id)] == ["wc", "kitchen"]


def test_every_bad_row_is_named_and_nobody_is_enrolled(db, team):
    sheet = """name,timezone,home,phone,rooms
Good,UTC,Flat 1,,
,UTC,,,
Lost,Mars/Olympus,,,away
good,UTC,flat 1,,
Partner,Europe/Paris,Flat 1,,
Rounded,UTC,,4.41632E+11,
Wide,UTC,1 High Street, Anytown,,hall
"""
    with pytest.raises(InputError) as refusal:
        enrol(db, OPERATOR, team, sheet.encode())
    assert [line.split(":")[0] for line in str(refusal.value).splitlines()[1:]] == [
        "the file, row 3, column name",
        "the file, row 4, column rooms",
        "the file, row 4, column timezone",
        "the file, row 5",
        "the file, row 6",
        "the file, row 7, column phone",
        "the file, row 8",
    ]
    assert households.homes(db) == households.residents(db) == watches.watches(db) == []


def test_rows_share_a_home_only_if_they_name_it_at_one_address(db, team):
    rows = ["A,Flat 1,North St", "B,flat 1,north st", "C,Flat 1,South St", "D,,West St", "E,,West St"]
    sheet = "name,home,address,timezone\n" + "".join(f"{row},UTC\n" for row in rows)
    homes = [one.home_id for one in enrol(db, OPERATOR, team, sheet.encode())]
    assert [homes.index(home) for home in homes] == [0, 0, 2, 3, 4]


@pytest.mark.parametrize("address", ["1 North St", ""])
def test_a_row_without_an_address_is_asked_whether_it_means_the_teams_home_of_that_name(db, team, address):
    households.add_home(db, team, "Flat 1", "UTC", address)
    with pytest.raises(InputError, match=r"row 2: there is already a home 'Flat 1'.* Is this the same one"):
        enrol(db, OPERATOR, team, b"name,home,timezone\nKim,flat 1,UTC\n")


def test_rows_without_an_address_share_only_a_home_that_their_file_gave_none(db, team):
    heading = "name,home,address,timezone\n"
    with pytest.raises(InputError, match="row 3: there is already a home 'Flat 1' at North St"):
        enrol(db, OPERATOR, team, f"{heading}A,Flat 1,North St,UTC\nB,Flat 1,,UTC\n".encode())
    first, second = enrol(db, OPERATOR, team, f"{heading}A,Flat 1,,UTC\nB,Flat 1,,UTC\n".encode())
    assert first.home_id == second.home_id


def test_a_curled_apostrophe_does_not_make_another_person(db, team):
    enrol(db, OPERATOR, team, b"name,timezone\nPat O'Neil,UTC\n")
    with pytest.raises(InputError, match="already enrolled"):
        enrol(db, OPERATOR, team, "name,timezone\nPat O\u2019Neil,UTC\n".encode())


def test_another_teams_home_is_never_joined(db, team):
    (ours,) = enrol(db, OPERATOR, team, EXAMPLE.encode())
    (theirs,) = enrol(db, OPERATOR, households.ensure_team(db, "another"), EXAMPLE.encode())
    assert ours.home_id != theirs.home_id


def test_a_file_sent_twice_at_once_is_enrolled_once(database_url, db, team):
    def send():
        with connect(database_url) as own:
            return enrol(own, OPERATOR, team, EXAMPLE.encode())

    with ThreadPoolExecutor() as threads:
        errors = [sent.exception() for sent in [threads.submit(send), threads.submit(send)]]
    assert ["already enrolled" in str(error) for error in errors if error] == [True]
    assert len(households.residents(db)) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b"", "holds no residents"),
        (b"a,UTC\n" * 10_001, "10,000 residents"),
        (b" " * 5_000_000, "longer than"),
    ],
    ids=["none", "too many", "too long"],
)
def test_a_file_of_the_wrong_size_is_refused(db, team, rows, message):
    with pytest.raises(InputError, match=message):
        enrol(db, OPERATOR, team, gzip.compress(b"name,timezone\n" + rows))


def test_the_command_prints_each_token_beside_a_name_that_stays_text(db, team, settings, tmp_path):
    sheet = tmp_path / "residents.csv"
    sheet.write_text("name,timezone\n=1+1,UTC\n")
    result = CliRunner().invoke(
        load("enrol"), [str(sheet)], env=settings.environment(), catch_exceptions=False
    )
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert (row["name"], households.resident(db, int(row["resident"])).name) == ("'=1+1", "=1+1")
    assert [watch.token_hash for watch in watches.watches(db)] == [watches.hash_token(row["token"])]


def test_a_device_id_pairs_a_care_watch_and_belongs_to_one_resident(db, team):
    sheet = "Name,Time zone,Device ID\nAda,UTC,700 000 0001\nBea,UTC,\nCy,UTC,{}\n"
    for wrong, why in (
        ("7000000001", "paired already"),
        ("8.6E+14", "rounded"),
        ("a*b", "digits and letters"),
    ):
        with pytest.raises(InputError, match=f"row 4.*{why}"):
            enrol(db, OPERATOR, team, sheet.format(wrong).encode())
    enrolled = enrol(db, OPERATOR, team, sheet.format("G3A4").encode())
    assert [bool(one.token) for one in enrolled] == [False, True, False]
    assert [watch.device_id for watch in watches.watches(db)] == ["7000000001", None, "g3a4"]
