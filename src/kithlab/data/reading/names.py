"""What people call their columns."""

import re
import unicodedata
from functools import lru_cache

from kithlab.config.source import Source

# For each role, the names that say it plainly; after each bar, those that serve if there is no such name.
_SYNONYMS = """
source: source src from sender caller calling follower origin orig citing payer node1 nodea user1 usera author1
    person1 vertex1 id1 ego sourcesubreddit | u i head start user person author node;
target: target dst dest destination to recipient recipients receiver callee called followee followed following cited
    payee tgt trg node2 nodeb user2 userb author2 person2 vertex2 id2 alter friend contact coauthor neighbor neighbour
    friends neighbors neighbours targetsubreddit | v j tail end;
user: user uid customer cust guest reviewer rater buyer visitor viewer listener
    | u member person reader client source from;
item: item iid movie film product prod book isbn asin song track artist album game business anime recipe video sku
    stockcode | i title movietitle booktitle article target to;
rating: rating ratings stars star overall bookrating userrating | score grade vote value r weight;
weight: weight weights edgeweight strength | count value w n frequency freq score
    | plays playcount listens listencount clicks visits purchases quantity qty;
sign: sign polarity edgesign | label edgelabel sentiment linksentiment;
time: time timestamp ts datetime unixtime unixts unixtimestamp epoch unixreviewtime createdat sentat ratedat
    ratingtimestamp timestampms timems pubyear publicationyear | date created sent when t | year py step timestep;
members: members authors participants attendees coauthors people cast authorlist authorids authornames authorships
    authorshipsauthor authorshipsauthordisplay | au;
group: group paper publication doi team meeting project | event article key title movie film;
member: member author participant attendee actor | person user;
"""
_TIERS = {role: tiers.split("|") for role, tiers in re.findall(r"(\w+):([^;]*)", _SYNONYMS)}
_RANKS = {role: {word: n for n, words in enumerate(tiers) for word in words.split()} for role, tiers in _TIERS.items()}
# What may stand beside the name of an id, from the best column to the worst.
_CODES = r"(?<=..)(user|node|account|address|code|key|no|number)(id)?$|^id(?=..)"
_AFFIXES = (r"ids?(?=\d?$)", "^$", _CODES, "^name|(names?|email)$")
# The ranks below this are those of the names that say a role plainly.
PLAIN = len(_AFFIXES)
_WORD = r"\b(?i:src|dst|dest|from|to(?=addr|ip|acc|node|user))|[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_ENDS = dict.fromkeys(("start", "pu", "pickup"), "from") | dict.fromkeys(("end", "do", "dropoff"), "to")
# Dates of a person or a thing, which are no event's time.
NO_EVENT = r"(?i)birth|dob\b|born|geburt|naissance|death|hire|join|sign.?up|release|expir"


def folded(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:100]).casefold())


@lru_cache(100_000)
def rank(name: str, role: str) -> int | None:
    """How plainly a name says a role, 0 being best: `user_id`, then `user`, then `user code`, then `user name`."""
    word = folded(re.sub(r"\((?!s\)).*\)|\[.*\]|:(token|float)$", "", name[:100]))
    for order, affix in enumerate(_AFFIXES):
        bare = word if role in ("rating", "weight", "sign", "time") else re.sub(affix, "", word)
        if bare in _RANKS.get(role, ()) and (bare != word or order == 1):
            return PLAIN * _RANKS[role][bare] + order
    return None


def mentions(name: str, role: str) -> bool:
    """Whether one word of a name, such as `dest_airport` or `userHash`, says the role plainly."""
    words = [word.lower() for word in re.findall(_WORD, name)]
    return any(_RANKS[role].get(_ENDS.get(word, word)) == 0 for word in words)


def is_known(name: str) -> bool:
    return len(name) < 40 and any(rank(name, role) is not None for role in _RANKS)


def best_named(names: list[str], role: str, among: list[int]) -> list[int]:
    """The columns whose names say the role most plainly."""
    ranks = {index: found for index in among if (found := rank(names[index], role)) is not None}
    return [index for index, found in ranks.items() if found == min(ranks.values())]


def names_columns(row: list[str], source: Source) -> bool:
    """Whether a row's words are those of a header."""
    words = {folded(cell) for cell in row[:200]} - {""}
    stated = {folded(name) for _, name in source.columns if isinstance(name, str)} - {"none", "rest"}
    if (stated and stated <= words) or (words and words == set(map(folded, source.training_header or ())) - {""}):
        return True
    # Single letters are as likely to be ids.
    known = [cell.strip() for cell in row[:200] if len(cell.strip()) > 1 and is_known(cell.strip())]
    return len(known) > 1 or any(rank(cell, "members") in range(PLAIN) for cell in known)
