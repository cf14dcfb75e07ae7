"""A text without its markup, entities, quoted lines, links and addresses."""

import html
import re
from functools import cache, lru_cache
from typing import Any

# A lone <name> is left, as in List<String> or "how to center a <div>".
_TAG = re.compile(r"</[a-z][\w:-]*\s*>|<(?:br|p|hr)\s*/?>|<[a-z][\w:-]*\s+[\w:-]+=[^<>]*>", re.I)
_ENTITY = re.compile(r"&#?\w+;")
_QUOTED = re.compile(r"^ *>.*", re.M)
_UNSHOWN = ["head", "script", "style"]
_MAY_LINK = re.compile(r"://|www\.|\w@\w|\.[a-z]{2,6}/\w")
_SPACES = re.compile(r"(\s+)")
_PATH = re.compile(r"(?<=[a-z0-9])/[!-~]*")
_LONGEST_PAGE = 200_000  # characters; parsing time grows with the square of the tags' depth
_LONGEST_LINK = 2000  # characters, as browsers allow; the search slows on longer runs


def without_markup(text: str) -> str:
    text = _without_tags(text)
    if "&" in text:  # which may hide further tags
        text = _without_tags(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    if ">" in text and (own := _QUOTED.sub("", text)).strip():
        return own
    return text


def without_links(text: str) -> str:
    if not ("/" in text or "@" in text or "www." in text):
        return text
    parts = _SPACES.split(text)
    for at, word in enumerate(parts):
        if ("/" in word or "@" in word or "www." in word) and _MAY_LINK.search(word):
            # The search is slow, and without their paths most links have been seen before.
            short = _PATH.sub("/ ", word)
            if len(short) <= _LONGEST_LINK and (left := _unlinked(short)) != short:
                parts[at] = left
    return "".join(parts)


def _without_tags(text: str) -> str:
    if not ("<" in text and _TAG.search(text)):
        return text
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(text[:_LONGEST_PAGE].encode(errors="replace"))
    page.strip_tags(_UNSHOWN)
    return page.text(separator="\n").strip()


@lru_cache(1 << 14)
def _unlinked(word: str) -> str:
    for link in reversed(_linkify().match(word) or ()):
        word = f"{word[: link.index]} {word[link.last_index :]}"
    return word


@cache
def _linkify() -> Any:
    from linkify_it import LinkifyIt

    finder = LinkifyIt()
    finder.set({"fuzzy_link": True})  # it sees only words that look like links, and not ASP.NET
    return finder
