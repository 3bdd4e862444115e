"""The addresses of the search, and of the links field, which finds and shows records in the same way."""

from functools import partial

from dayloom_web import shared_fields
from dayloom_web.area import Area
from dayloom_web.search import search
from dayloom_web.search.hits import KINDS

_VIEWS = {
    "hits": search.view,
    "linked": shared_fields.linked,
    "linking": shared_fields.linking,
    "linkable": shared_fields.linkable,
}

AREA = Area(
    views={f"{service}/{name}": partial(view, kind) for service, kind in KINDS.items() for name, view in _VIEWS.items()}
)
