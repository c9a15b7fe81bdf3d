"""The error that users see: a message, never a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class KithlabError(ValueError):
    """Something that the user can put right. The message names the place, the cause and the cure."""


def unknown(kind: str, word: object, valid: Iterable[str]) -> str:
    """Say that `word` is not a known `kind`, and name the nearest valid word."""
    choices = {choice.lower(): choice for choice in valid}
    if not choices:
        return f"unknown {kind} {word!r}; there are none to choose from"
    nearest = choices[get_close_matches(str(word).lower(), choices, n=1, cutoff=0)[0]]
    return f"unknown {kind} {word!r}; did you mean {nearest!r}? (valid: {', '.join(choices.values())})"
