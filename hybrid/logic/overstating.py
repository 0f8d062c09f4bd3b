"""Where a suggested sentence would say more than the typed one, or the opposite."""

import re
from collections.abc import Sequence

_HEDGE = re.compile(
    r"\b(?:necessarily|sometimes|often|usually|mostly|generally|typically|normally|occasionally|"
    r"rarely|seldom|hardly|probably|possibly|perhaps|maybe|likely|unlikely|might|may|could|"
    r"tends?|almost|(?:(?<=not )|(?<=n't ))(?:always|just|only|merely|simply))\b"
)
_DENIAL = re.compile(r"\b(?:no|not|never|nothing|neither|nor|without|unless|cannot|\w+n't)\b")
_DISMISSAL = re.compile(r"^Ignore |does not matter")
_EXCEPTION = re.compile(r"\b(?:except|but|apart from|other than|^only)\b.*")
_CLAUSE = re.compile(r"[,;:]|\b(?:and|but|because|so)\b")
_HEEDING = re.compile(r"\b(?:matters?|important|relevant)\b")
_SLIGHTING = re.compile(r"\b(?:ignor\w+|disregard\w*|overlook\w*|irrelevant|unimportant)\b")
_FRAME = re.compile(r"\b(?:ignore|the|does not matter.*)")


def lost_qualifiers(sentence: str, offers: Sequence[str]) -> list[str]:
    """The hedges and denials of `sentence` that the rules among `offers` do not keep."""
    typed = _plain(sentence)
    rules = [text.lower() for text in offers if not _DISMISSAL.search(text)]
    hedges, denials = _HEDGE.findall(typed), _DENIAL.findall(typed)
    certain = rules and not any("probability" in text for text in rules)
    undenied = any(len(_DENIAL.findall(text)) < len(denials) for text in rules)
    return [*(hedges if certain else ()), *(denials[-1:] if undenied else ())]


def contradicts(offer: str, sentence: str) -> bool:
    """Whether `offer` ignores something that `sentence` says matters, or makes an exception of."""
    typed = _plain(sentence)
    if not _DISMISSAL.search(offer) or not _heeds_or_slights(typed):
        return False
    spared = [*_EXCEPTION.findall(typed), *filter(_upholds, _CLAUSE.split(typed))]
    words = re.findall(r"\w+", _FRAME.sub("", offer.lower()))
    return any(re.search(rf"\b{word}", clause) for word in words for clause in spared)


def singles_out(sentence: str) -> bool:
    """Whether it says that one thing alone matters, as "Ignore everything but the dog" does."""
    typed = _plain(sentence)
    return _heeds_or_slights(typed) and bool(_EXCEPTION.search(typed))


def _heeds_or_slights(text: str) -> bool:
    return bool(_HEEDING.search(text) or _SLIGHTING.search(text))


def _upholds(clause: str) -> bool:
    turns = len(_DENIAL.findall(clause)) + len(_SLIGHTING.findall(clause))
    return _heeds_or_slights(clause) and turns % 2 == 0


def _plain(sentence: str) -> str:
    return re.sub(r"\b(do|does|is)nt\b", r"\1n't", sentence.lower().replace("’", "'").strip())
