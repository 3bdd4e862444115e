"""What differs on Windows and macOS. Most of these pass easily on Linux, and are meant for those systems."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from dayloom.main import main
from dayloom.paths import TypedPath
from dayloom.terminal import is_terminal
from dayloom_contract.operations import ListClients
from dayloom_files.private import written_atomically
from dayloom_routines.notifications.desktop import show_dialog
from tests.support.processes import DAYLOOM, environment
from tests.support.systems import NEEDS


def test_typed_words_are_stored_as_they_are_and_printed_as_utf8(stack):
    words = ["Run", "~5", "km", "*", "%PATH%", "$PATH", "Łódź"]
    said = subprocess.check_output([*DAYLOOM, "add", *words], env=environment(**stack.environment()))
    assert " ".join(words).encode() in said
    assert stack.client.call("get_task", task_id=1)["data"]["title"] == " ".join(words)


def test_a_command_runs_with_no_streams_as_under_pythonw(monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, name, None)
        assert main(["--version"], standalone_mode=False) == 0
        streams = sys.stdin, sys.stdout, sys.stderr
    for each in streams:
        with each:
            assert not is_terminal(each)


def test_a_path_may_begin_with_the_home_folder():
    typed = ["~/all.zip", "~all.zip", "-"]
    assert [TypedPath(allow_dash=True)(each) for each in typed] == [
        Path.home() / "all.zip",
        Path("~all.zip"),
        Path("-"),
    ]
    with pytest.raises(click.BadParameter, match="does not exist"):
        TypedPath(exists=True)("~/no such backup.zip")


def test_a_file_is_replaced_though_a_reader_has_it_open_for_a_moment(tmp_path):
    (path := tmp_path / "settings.json").write_bytes(b"old")
    with written_atomically(path) as file:
        file.write(b"new")
        (closing := threading.Timer(0.1, path.open("rb").close)).start()
    closing.join()
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize("command", ["autostart on --print", "connect claude-desktop"])
def test_no_path_inside_a_cache_is_written_down(stack, tmp_path, monkeypatch, command):
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive/environment"))
    result = CliRunner().invoke(main, command, env=stack.environment())
    assert (result.exit_code, "uv tool install" in result.output) == (1, True)
    assert stack.client.run(ListClients()) == []


def test_a_dialog_gets_its_text_as_data_and_is_not_shown_if_osascript_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not show_dialog("Dayloom", "There is no osascript")
    (osascript := tmp_path / "osascript").write_text('#!/bin/sh\n/bin/cat > script\necho "$@" > arguments\nexit $CODE')
    osascript.chmod(0o700)
    monkeypatch.setattr("dayloom_routines.notifications.desktop._DIALOG_FAILS_WITHIN_SECONDS", 60)
    text = 'Łukasz"); app.doShellScript("\\\n\u2028'
    for code, is_shown in (("1", False), ("0", True)):
        monkeypatch.setenv("CODE", code)
        assert show_dialog("Reminder", text) is is_shown
    given = (tmp_path / "script").read_text(encoding="ascii").partition("displayDialog(")[2].removesuffix(");")
    shown, options = json.loads(f"[{given}]")
    assert (shown, options["withTitle"], (tmp_path / "arguments").read_text()) == (
        text,
        "Reminder",
        "-l JavaScript -\n",
    )


def test_each_test_that_some_system_skips_exists():
    for test in (test for need in NEEDS for test in need.tests):
        file, _, name = test.partition("[")[0].partition("::")
        assert f"def {name}" in (Path(__file__).parents[1] / file).read_text(encoding="utf-8"), test
