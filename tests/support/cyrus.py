"""Cyrus, the server that Fastmail runs, as processes on loopback. It schedules, and its mail goes into a file.

CYRUS_ROOT names the folder that Debian's packages were unpacked in, unless they are installed.
"""

import imaplib
import os
import platform
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from tests.support.processes import free_port
from tests.support.stack import eventually

ROOT = Path(os.environ.get("CYRUS_ROOT", "/"))
PROGRAMS = ROOT / "usr/lib/cyrus/bin"
PASSWORD = "secret"
_LIBRARIES = f"{platform.machine()}-linux-gnu"
_ENVIRONMENT = {
    "LD_LIBRARY_PATH": ":".join(
        str(ROOT / each) for each in (f"usr/lib/{_LIBRARIES}", f"lib/{_LIBRARIES}", "usr/lib", "usr/lib/cyrus")
    ),
    "SASL_PATH": f"{ROOT}/usr/lib/{_LIBRARIES}/sasl2:/usr/lib/{_LIBRARIES}/sasl2",
}
_SETTINGS = """\
configdirectory: {folder}/conf
defaultpartition: default
partition-default: {folder}/spool
sievedir: {folder}/sieve
servername: example.org
defaultdomain: admin.invalid
virtdomains: userid
admins: admin
allowplaintext: yes
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {folder}/sasldb
sasl_mech_list: PLAIN LOGIN
httpmodules: caldav
caldav_allowscheduling: on
caldav_historical_age: -1
calendar_user_address_set: example.org
smtp_backend: sendmail
sendmail: {folder}/sendmail
"""
_SERVICES = """\
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {folder}/imapd.conf -r"
}}
SERVICES {{
  http cmd="{programs}/httpd -C {folder}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4"
  imap cmd="{programs}/imapd -C {folder}/imapd.conf" listen="127.0.0.1:{imap_port}" proto="tcp4"
}}
"""
# It speaks just enough SMTP to note each recipient.
_SENDMAIL = r"""#!/bin/bash
printf '220 here\r\n'
while IFS= read -r line; do
  case "${{line^^}}" in
    RCPT*) echo "$line" >> {folder}/recipients ;;
    DATA*) printf '354 go on\r\n'; while IFS= read -r line && [ "$line" != $'.\r' ]; do :; done ;;
    QUIT*) printf '221 bye\r\n'; exit ;;
  esac
  printf '250 ok\r\n'
done
"""


class Cyrus:
    def __init__(self, folder, port, owner):
        self.url = f"http://127.0.0.1:{port}"
        self._folder, self._imap_port, self._owner, self._numbers = folder, port + 1, owner, count()

    def run(self, start, *command, **options):
        """Cyrus does not run as root."""
        user = {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []} if not os.geteuid() else {}
        return start(command, env={**os.environ, **_ENVIRONMENT, "CYRUS_USER": self._owner.pw_name}, **user, **options)

    def set_password(self, name):
        options = "-p", "-c", "-f", self._folder / "sasldb", "-u", "example.org"
        self.run(subprocess.run, ROOT / "usr/sbin/saslpasswd2", *options, name, input=PASSWORD.encode(), check=True)

    def new_user(self):
        self.set_password(name := f"user{next(self._numbers)}")
        with eventually(self._imap) as imap:
            imap.login("admin", PASSWORD)
            assert imap.create(f"user/{name}@example.org")[0] == "OK"
        return f"{name}@example.org"

    def mailed(self):
        """Each address outside the server that a mail went to, oldest first."""
        return [
            line.partition("<")[2].partition(">")[0] for line in (self._folder / "recipients").read_text().splitlines()
        ]

    def _imap(self):
        with suppress(OSError):
            return imaplib.IMAP4("127.0.0.1", self._imap_port, timeout=30)


@contextmanager
def running_cyrus():
    import pwd  # Windows has none, and must still load this module.

    owner, port = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody"), free_port()
    with tempfile.TemporaryDirectory(prefix="cyrus-") as name:  # pytest's folders are closed to other users.
        folder = Path(name)
        for each in ("conf/db", "conf/socket", "conf/proc", "conf/lock", "spool", "sieve"):
            (folder / each).mkdir(parents=True)
        files = {"imapd.conf": _SETTINGS, "cyrus.conf": _SERVICES, "sendmail": _SENDMAIL, "recipients": "", "log": ""}
        for file, text in files.items():
            (folder / file).write_text(text.format(folder=folder, programs=PROGRAMS, port=port, imap_port=port + 1))
        (folder / "sendmail").chmod(0o755)
        for each in (folder, *folder.rglob("*")):
            os.chown(each, owner.pw_uid, owner.pw_gid)
        cyrus = Cyrus(folder, port, owner)
        cyrus.set_password("admin")
        options = "-C", folder / "imapd.conf", "-M", folder / "cyrus.conf", "-p", folder / "master.pid", "-D"
        with (folder / "log").open("a") as log:
            # When it stops, it signals its whole process group, which would else have the other workers' Cyrus too.
            alone = {"stdout": log, "stderr": log, "start_new_session": True}
            master = cyrus.run(subprocess.Popen, PROGRAMS / "master", *options, **alone)
        try:
            yield cyrus
        finally:
            master.terminate()
            master.wait()
