"""What the settings' scripts do, with no browser."""

import json

from lxml import html


def dropped(user, files, folder=None, query=""):
    """Uploads the files, and gives the form that then opens."""
    contents = [each if isinstance(each, bytes) else each.encode() for each in files.values()]
    listed = [{"name": name, "size": len(data)} for name, data in zip(files, contents, strict=True)]
    body = b"".join([json.dumps({"files": listed, "folder": folder}).encode(), b"\n", *contents])
    return user.request("GET", user.request("POST", f"/page/files/upload{query}", body).json["data"])


def fields_of(reply):
    """A form's values, as it is first shown."""
    assert isinstance(reply, str) or reply.status == 200, reply.text
    return dict(html.fromstring(getattr(reply, "text", reply)).xpath("//form")[0].form_values())


def text_of(reply):
    return " ".join(" ".join(html.fromstring(getattr(reply, "text", reply)).itertext()).split())
