"""The promise that a program written against a release keeps working."""

from harness import ROOT
from surface import surface


def test_nothing_that_was_released_is_missing(tmp_path):
    released = {line for file in (ROOT / "tests/fixtures/released").iterdir() for line in file.read_text().splitlines()}
    assert len(released) > 1000
    assert sorted(released - surface(tmp_path)) == []
