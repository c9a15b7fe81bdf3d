"""The error that users see: a message, never a traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral
from typing import Any


class KithlabError(ValueError):
    """Something that the user can put right. The message names the place, the cause and the cure."""


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except (KithlabError, OSError) as error:
        # Snakemake's scheduler would swallow the message of an exit.
        print(f"kithlab: {error}", file=sys.stderr)
        sys.exit(1)


def at_least_1(name: str, number: Any) -> int:
    if not isinstance(number, Integral) or int(number) < 1:
        raise KithlabError(f"{name} must be at least 1 and a whole number, not {number!r}")
    return int(number)


def unknown(kind: str, word: object, valid: Iterable[str]) -> str:
    """Say that `word` is not a known `kind`, and name a valid word that is near it."""
    choices = {choice.lower(): choice for choice in valid}
    if not choices:
        return f"unknown {kind} {word!r}; there are none to choose from"
    near = get_close_matches(str(word).lower(), choices, n=1, cutoff=0.4)
    guess = f"; did you mean {choices[near[0]]!r}?" if near else ""
    return f"unknown {kind} {word!r}{guess} (valid: {', '.join(choices.values())})"
