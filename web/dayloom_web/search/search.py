"""The search's results. Each kind is a region of its own, so a service that is down hides no other's."""

from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render
from dayloom_web.search.hits import Kind

FIRST_SHOWN, MORE_SHOWN = 8, 30


def view(kind: Kind, context: PageContext, query: Form) -> str:
    """`kind` in the address shows one kind alone, and `show` says how many of it."""
    words, alone = query["q"].strip(), query["kind"] == kind.name
    if not words or (query["kind"] and not alone):
        return ""
    count = (query.number("show") or MORE_SHOWN) if alone else FIRST_SHOWN
    hits, more = kind.find(context, words, count)
    return render(
        "search/hits.html",
        kind=kind.name,
        words=words,
        hits=hits,
        alone=alone,
        more=more and (count * alone + MORE_SHOWN),
    )
