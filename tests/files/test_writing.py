import io
import os

import numpy as np
import pytest

from hearthwatch.domain.presence import AWAY, presence_names
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_atomically, write_estimates, write_rows


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    text = io.StringIO()
    write_rows(text, ["a"], [["=1+1", "+44 1632", "@x", "\t-2", 'say "hi", ok', -3, None]])
    assert text.getvalue() == 'a\n\'=1+1,\'+44 1632,\'@x,\'\t-2,"say ""hi"", ok",-3,\n'


def test_estimates_have_three_decimals_and_a_position_only_in_a_room():
    text = io.StringIO()
    presence, permille = np.array([0, AWAY], np.int16), np.array([1000, 70], np.int16)
    write_estimates(
        text, np.array([0, 1]), presence_names(["=a,b"]), presence, permille, np.array([[-1.5, 2]])
    )
    assert text.getvalue().splitlines() == [
        "time,room,probability,x,y",
        '1970-01-01T00:00:00.000Z,"\'=a,b",1.000,-1.5,2.0',
        "1970-01-01T00:00:00.001Z,away,0.070,,",
    ]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "home.model"
    write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
    assert path.stat().st_mode & 0o777 == 0o600
