"""Showing a message on this machine's screen, in a way that tells when it was not shown."""

import asyncio
import html
import json
import logging
import shutil
import subprocess
import sys
import threading

_NOTIFIER_SECONDS = 10
_DIALOG_FAILS_WITHIN_SECONDS = 3
_DIALOG_STAYS_SECONDS = 12 * 3600


def is_available() -> bool:
    return shutil.which("osascript") is not None if sys.platform == "darwin" else _notify(None)


def show(title: str, text: str) -> bool:
    """Whether it was shown."""
    return show_dialog(title, text) if sys.platform == "darwin" else _notify((title, text))


def show_dialog(title: str, text: str) -> bool:
    """For macOS, where a dialog needs no permission.

    A notification does, and one that lacks it is dropped with no error, whether Python or osascript sends it.
    """
    # With no default button, a Return that was meant for another window does not close it.
    options = {"withTitle": title, "buttons": ["Close"], "givingUpAfter": _DIALOG_STAYS_SECONDS}
    script = (
        "var app = Application.currentApplication(); app.includeStandardAdditions = true; "
        f"app.displayDialog({json.dumps(text)}, {json.dumps(options)});"
    )
    try:
        # The script goes to standard input, since any user of a machine can read a program's arguments.
        dialog = subprocess.Popen(
            ["osascript", "-l", "JavaScript", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError:
        return False
    # osascript runs until the dialog is closed. Where there is no screen, as over SSH, it fails at once.
    waiting = threading.Thread(target=dialog.communicate, args=[script.encode()], daemon=True)
    waiting.start()
    waiting.join(_DIALOG_FAILS_WITHIN_SECONDS)
    return dialog.returncode in (None, 0)


def _notify(message: tuple[str, str] | None) -> bool:
    """For Linux and Windows. Without a title and a text, it says whether one could be shown."""

    async def notify() -> bool:
        from desktop_notifier import DesktopNotifier

        notifier, shown = DesktopNotifier("Dayloom", None), list[bool]()
        try:
            # The library's stand-in where there is no desktop has no capabilities. Where the person has turned
            # notifications off, the library would still report each as dispatched.
            if not (await notifier.get_capabilities() and await notifier.has_authorisation()):
                return False
            if message:
                title, text = message
                if sys.platform == "linux":  # A Linux desktop reads the text as markup.
                    text = html.escape(text, quote=False)
                await notifier.send(title, text, on_dispatched=lambda: shown.append(True))
            return bool(shown or not message)
        finally:
            if bus := getattr(notifier._backend, "bus", None):  # The library has no way to close its connection.
                bus.disconnect()
                await bus.wait_for_disconnect()

    logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)
    try:
        return asyncio.run(asyncio.wait_for(notify(), _NOTIFIER_SECONDS))
    except Exception:  # Each system has its own ways of having no desktop.
        return False
