"""What people call their columns."""

import re
import unicodedata

_ITEMS = "item movie film product book isbn asin song track artist album game business anime recipe video"

# For each role, the names that say it plainly, then those that serve if there is no such name.
_SYNONYMS = {
    "source": (
        "source src from sender caller follower origin fromnode fromuser sourcenode sourceuser srcnode "
        "node1 nodea user1 usera author1 person1 vertex1 id1 ego sourcesubreddit",
        "u i head start user person author node",
    ),
    "target": (
        "target dst dest destination to recipient receiver callee followee followed following tgt trg "
        "tonode touser targetnode targetuser dstnode node2 nodeb user2 userb author2 person2 vertex2 id2 "
        "alter friend contact coauthor neighbor neighbour targetsubreddit",
        "v j tail end",
    ),
    "user": ("user uid customer reviewer rater", "u member person reader source from"),
    "item": (f"{_ITEMS} iid", "i title movietitle booktitle article target to"),
    "rating": ("rating ratings stars star overall bookrating userrating", "score grade vote value r weight"),
    "weight": ("weight weights edgeweight strength", "count value w n frequency freq score"),
    "sign": ("sign polarity edgesign", "label edgelabel sentiment linksentiment"),
    "time": (
        "time timestamp ts datetime unixtime unixts unixtimestamp epoch unixreviewtime createdat sentat "
        "ratedat ratingtimestamp timestampms timems",
        "date created sent when t",
        "year pubyear publicationyear step timestep",
    ),
    "members": ("members authors participants attendees coauthors people cast authorlist",),
    "group": ("group paper publication doi team meeting project", "event article key title movie film"),
    "member": ("member author participant attendee actor", "person user"),
}
_RANKS = {
    role: {word: rank for rank, words in enumerate(tiers) for word in words.split()}
    for role, tiers in _SYNONYMS.items()
}


def folded(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def rank(name: str, role: str) -> int | None:
    """How plainly a name says a role, 0 being best: `user_id`, then `user`, then `user name`."""
    word = folded(re.sub(r"\(.*\)|\[.*\]|:(token|float)$", "", name))
    spellings = (re.sub(r"ids?(\d?)$", r"\1", word), word, re.sub("(names?|email)$", "", word))
    for order, spelling in enumerate(spellings):
        if spelling in _RANKS[role] and (order or spelling != word):
            return 3 * _RANKS[role][spelling] + order
    return None


def is_known(name: str) -> bool:
    return len(name) < 40 and any(rank(name, role) is not None for role in _RANKS)


def best_named(names: list[str], role: str, among: list[int]) -> list[int]:
    """The columns whose names say the role most plainly."""
    ranks = {index: found for index in among if (found := rank(names[index], role)) is not None}
    return [index for index, found in ranks.items() if found == min(ranks.values())]
