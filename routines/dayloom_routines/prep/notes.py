"""The notes that best match a meeting's subject and its people, as `search_notes` ranks them."""

import re
from itertools import pairwise

from dayloom_client.gateway import GatewayClient
from dayloom_contract.events import EventRecord
from dayloom_contract.notes import NoteRecord, SearchNotes
from dayloom_wording.stop_words import STOP_WORDS

MOST_NOTES = 3
_MOST_WORDS, _MOST_PEOPLE, _LONGEST_WORD = 6, 5, 40
_WORD = re.compile(r"[^\s,.;:!?()\[\]<>\"“”'’/@&|—–-]+")
_CHINESE = re.compile("[\u3400-\u9fff]")
# Words that any meeting may have.
_FILLER = re.compile(
    "(call|catch|catchup|chat|check|daily|info|meet|meeting|monthly|mrs|new|next|prof|quick|session|sync|team|weekly)s?"
)


def matching_notes(client: GatewayClient, meeting: EventRecord) -> list[NoteRecord]:
    # Notes tend to call people by their first name, with which most addresses begin too.
    names = [name for each in meeting["attendees"][:_MOST_PEOPLE] for name in _keywords(each.partition("@")[0])[:1]]
    if not (words := [*_keywords(meeting["title"])[:_MOST_WORDS], *names]):
        return []
    # No note has the last symbol, so all come in `related`, which goes by whole words: Mei does not find Meiji.
    found = client.call(SearchNotes, query=f"{' '.join(words)} ⁂").get("related", [])
    return [note for note in found if _shares_a_word(note, words)][:MOST_NOTES]


def _shares_a_word(note: NoteRecord, words: list[str]) -> bool:
    """A search also ranks by single Chinese characters, and one of those in common means little."""
    shown = " ".join((note["title"], *note["tags"], note["snippet"])).casefold()
    if not set(_CHINESE.findall("".join(words))).intersection(shown):
        return True
    return any("".join(pair) in shown for word in words for pair in pairwise(word.casefold()))


def _keywords(text: str) -> list[str]:
    return list(dict.fromkeys(word[:_LONGEST_WORD] for word in _WORD.findall(text) if _is_keyword(word)))


def _is_keyword(word: str) -> bool:
    # Q3, HR and two Chinese characters are keywords. "Of" and "1" are not.
    if len(word) == 2:
        return word.isupper() or (word.isalpha() and not word.isascii())
    is_trivial = word.casefold() in STOP_WORDS or _FILLER.fullmatch(word.casefold())
    return len(word) > 2 and any(map(str.isalpha, word)) and not is_trivial
