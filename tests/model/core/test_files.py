import os
import stat

import pytest

from model.core.files import replacing, write_whole

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has access lists in place of modes")


def open_to_others(path):
    return bool(stat.S_IMODE(path.stat().st_mode) & 0o077)


def test_a_private_file_is_out_of_reach_while_it_is_written_and_after(tmp_path):
    with replacing(tmp_path / "counts.csv", private=True) as scratch:
        scratch.write_text("1")
        assert scratch.suffix == ".csv"
        assert not any(map(open_to_others, tmp_path.iterdir()))
    assert [(path.name, open_to_others(path)) for path in tmp_path.iterdir()] == [("counts.csv", False)]


@pytest.mark.parametrize("private", [False, True])
def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path, private):
    write_whole(path := tmp_path / "map.pdf", b"old")
    with pytest.raises(OSError, match=r"map\.pdf"), replacing(path, private=private) as scratch:
        scratch.write_text("new")
        raise OSError(28, "No space left on device")
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [b"old"]


def test_a_file_that_another_program_holds_open_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    refusals, move = [PermissionError(13, "Access is denied")] * 3, type(tmp_path).replace

    def as_on_windows(scratch, path):
        if refusals:
            raise refusals.pop()
        return move(scratch, path)

    monkeypatch.setattr(type(tmp_path), "replace", as_on_windows)
    write_whole(tmp_path / "manifest.json", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
