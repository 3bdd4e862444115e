"""The tests that cannot run on every system, and why. `conftest.py` skips them where they cannot."""

import ctypes
import os
import sys
from pathlib import Path
from typing import NamedTuple

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")


class Need(NamedTuple):
    reason: str
    is_met: bool
    tests: list[str]  # Each is the start of a test's id, below `tests/`.


NEEDS = [
    Need(
        "needs POSIX signals: Windows can only kill another process, not freeze it or ask it to stop",
        not IS_WINDOWS,
        [
            "agent/test_commands.py::test_ctrl_c_ends_ask_with_its_receipt",
            "e2e/test_late_calls.py::test_a_write_to_a_frozen_service_does_not_land_when_it_wakes",
            "e2e/test_late_calls.py::test_nor_does_one_to_a_frozen_gateway",
            "e2e/test_process_faults.py::test_a_dead_or_frozen_service_takes_no_other_with_it[frozen",
            "e2e/test_process_faults.py::test_restarting_the_gateway_breaks_no_connected_client",
            "e2e/test_process_faults.py::test_sigterm_lets_a_running_call_finish",
        ],
    ),
    Need(
        "needs a pseudo-terminal",
        not IS_WINDOWS,
        [
            "cli/test_undo.py::test_what_reaches_the_trash_between_the_question_and_the_yes_is_not_erased",
            "clients/test_only_a_person.py::test_a_person_or_a_script_approves_and_the_model_is_not_told_how",
            "e2e/test_up.py::test_on_a_terminal_the_link_is_opened",
        ],
    ),
    Need(
        "moves or deletes an open database or its log, which Windows does not allow",
        not IS_WINDOWS,
        [
            "routines/test_daily_backup.py::test_a_damaged_database_is_left_out_and_costs_no_backup",
            "transfer/test_damage.py::test_no_write_is_taken_once_the_file_is_gone",
            "transfer/test_damage.py::test_no_write_is_taken_into_a_file_that_was_overwritten[]",
            "transfer/test_damage.py::test_a_file_that_is_put_back_or_only_touched_is_used_again",
            "transfer/test_damage.py::test_a_restore_mends_a_file_that_was_deleted_under_its_service",
        ],
    ),
    Need(
        "makes a symbolic link, which takes a privilege on Windows",
        not IS_WINDOWS,
        [
            "sync/test_folder.py::test_what_only_seems_deleted_deletes_nothing",
            "sync/test_folder.py::test_names_are_safe_and_nothing_is_written_outside_or_hidden",
            "transfer/test_notes.py::test_a_vault_comes_in_and_goes_out_with_its_names_and_front_matter",
            "web/test_vault_notes.py::test_an_image_is_found_by_its_name_or_its_path",
            "web/test_vault_notes.py::test_nothing_else_is_served_and_nothing_to_a_stranger",
            "web/test_vault_notes.py::test_images_load_in_a_browser",
        ],
    ),
    Need(
        "makes a file whose name Windows forbids",
        not IS_WINDOWS,
        [
            "sync/test_folder.py::test_links_stay_with_their_notes_where_names_are_shared",
            "transfer/test_notes.py::test_an_imported_file_keeps_the_name_that_links_use",
        ],
    ),
    Need(
        "changes only the letter case of a file's name, which Wine ignores",
        not IS_WINE,
        ["sync/test_folder.py::test_a_renamed_or_moved_file_is_the_same_note"],
    ),
    Need(
        "runs a shell script in a program's place",
        not IS_WINDOWS,
        ["cli/test_systems.py::test_a_dialog_gets_its_text_as_data"],
    ),
    Need(
        "needs a limit on the size of a process's files",
        not IS_WINDOWS,
        ["routines/test_daily_backup.py::test_a_full_disk_or_a_kill_costs_no_backup"],
    ),
    Need(
        "limits another process's file size, as only Linux can",
        sys.platform == "linux",
        ["e2e/test_storage_faults.py::test_a_full_disk"],
    ),
    Need(
        "needs Linux's desktop or systemd: elsewhere it would reach the real browser or service manager",
        sys.platform == "linux",
        ["cli/test_autostart.py", "e2e/test_up.py::test_a_desktops_browser_is_given_a_private_file_and_not_the_link"],
    ),
]


def reason_to_skip(test_id):
    unmet = (need for need in NEEDS if not need.is_met)
    return next((need.reason for need in unmet if test_id.removeprefix("tests/").startswith(tuple(need.tests))), None)


def hide_the_desktop():
    """So that no test reminds on the developer's screen. Processes that the tests start inherit it."""
    stand_ins = str(Path(__file__).with_name("no_desktop"))
    if sys.platform == "darwin":
        os.environ["PATH"] = stand_ins + os.pathsep + os.environ["PATH"]
    elif IS_WINDOWS:
        os.environ["PYTHONPATH"] = stand_ins
        sys.path.insert(0, stand_ins)
    else:
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/nonexistent"


def has_mode(path: Path, mode=0o600):
    """Windows has no modes. There a file takes the permissions of its folder."""
    return path.stat().st_mode & 0o777 == mode or IS_WINDOWS
