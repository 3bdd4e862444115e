"""Which of several files are imported."""

import pytest

from dayloom_client.import_sources import uploaded_source
from dayloom_files.imports import File

CALENDARS = [f"{number}.ics" for number in range(6)]


@pytest.mark.parametrize(
    ("folder", "names", "skipped"),
    [
        (None, [*CALENDARS, "a.md"], []),
        (None, ["a.md", "b.md", "tasks.csv", "a.png"], ["a.png"]),
        ("Vault", ["a.md", "a.csv", "b.csv"], ["a.csv", "b.csv"]),
    ],
)
def test_only_in_a_folder_are_other_files_attachments(folder, names, skipped):
    assert sorted(uploaded_source([File(name, b"", None) for name in names], folder, "").skipped) == skipped
