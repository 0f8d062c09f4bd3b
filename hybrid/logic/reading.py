"""English to rules, or else to a refusal with the nearest sentences that are accepted."""

import difflib
import re
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from hybrid.errors import HybridError
from hybrid.logic.bridge import Raw, Term, call
from hybrid.logic.layer import UNCLAIMED
from hybrid.logic.overstating import contradicts, lost_qualifiers, singles_out
from hybrid.logic.rules import Ignored, Rules
from hybrid.logic.syntax import Offers, RuleError

if TYPE_CHECKING:
    from hybrid.logic.vocabulary import UnknownWord, Vocabulary

MOST_SUGGESTIONS = 3
Span = tuple[int, int]


@dataclass(frozen=True)
class Reading:
    """A text that has been read, with its names as they were typed."""

    text: str
    source: str
    rules: Rules
    vocabulary: "Vocabulary | None"

    @classmethod
    def of(cls, text: str, source: str, vocabulary: "Vocabulary | None") -> "Reading":
        """Read `text`, in which the names of `vocabulary` may stand bare."""
        reply = call("api/reading", "parse", text, source, _lexicon(vocabulary))
        if "error" not in reply:
            return cls(text, source, Rules.from_term(reply["term"]), vocabulary)
        error = RuleError(reply["error"])
        sentence, places = error.sentence, _places(reply["places"])
        if vocabulary and (slip := vocabulary.slip(places)):
            error = RuleError.at(source, text, places[slip.word], slip.reason, slip.advice)

        def nearest() -> Offers:
            if reply["error"].get("order"):
                rest = text[sentence[0] : error.start] + text[error.end : sentence[1]]
                return _suggestions([], f"ignore {rest}", vocabulary, False)
            found = call("api/reading", "meanings", text, _lexicon(vocabulary))
            if found is None:
                return Offers([], True)
            others = Rules.from_term(found["others"])
            meanings = [Rules.from_term(term).given(others) for term in found["terms"]]
            return _suggestions(meanings, text[slice(*sentence)], vocabulary, found["near"])

        raise error.offering(nearest, text, sentence)

    def sentences(self) -> list[tuple[Span, Rules, dict[str, Span]]]:
        """Where each sentence stands, what it says, and where its names stand."""
        rows = call("api/reading", "sentences", self.text, _lexicon(self.vocabulary))
        return [
            ((start, end), Rules.from_term(term).given(self.rules), _places(places))
            for start, end, term, places in rows
        ]

    def refusal(self, unknown: "UnknownWord") -> RuleError:
        """The error about a name that no scene has."""
        assert self.vocabulary is not None
        span, rules, places = next(
            row for row in self.sentences() if unknown in row[1].unknown_words(self.vocabulary)
        )
        at = self.text.lower().find(unknown.said.split()[0] if unknown.said else "", *span)
        place = places.get(unknown.word) or (max(at, span[0]),) * 2
        error = RuleError.at(self.source, self.text, place, unknown.reason, unknown.advice)
        nearest = partial(_respelt, rules, self.vocabulary)
        return error.offering(nearest, self.text, span)


def _suggestions(
    meanings: list[Rules], sentence: str, vocabulary: "Vocabulary | None", near: bool
) -> Offers:
    """For a sentence that cannot be read: its `meanings` once mended, or else a guess."""

    def faithful(rules: Rules) -> bool:
        return not any(contradicts(line, sentence) for line in rules.text.splitlines())

    found = _accepted(list(filter(faithful, meanings)), vocabulary, near)
    if not found.texts:
        rest = [Rules.ignoring(Ignored("background", None, ()))] * singles_out(sentence)
        guess = next(
            filter(faithful, [_guess(sentence, vocabulary), *rest, _guess("", vocabulary)])
        )
        example = guess not in rest and not _has_own_names(guess, sentence)
        found = _accepted([guess], vocabulary, False)._replace(example=example)
    lost = lost_qualifiers(sentence, found.texts)
    return found._replace(left_out=tuple(dict.fromkeys([*lost, *found.left_out])))


def _respelt(rules: Rules, vocabulary: "Vocabulary") -> Offers:
    """For a sentence with unknown names. An image of a class that the model lacks is "other"."""
    found = _accepted([rules], vocabulary)
    unknown = {word.word for word in rules.unknown_words(vocabulary) if word.kind == "class"}
    if found.texts or not unknown or not all(head.gives for head in rules.heads):
        return found
    changes = [Term("change", "class", head.name, UNCLAIMED) for head in rules.heads]
    if not changes or {head.name for head in rules.heads} != unknown:
        return found
    term = call("api/reading", "mended", rules.term, changes)
    return _accepted([Rules(Raw(term), rules.background)], vocabulary, False)


def _accepted(meanings: list[Rules], vocabulary: "Vocabulary | None", near: bool = True) -> Offers:
    """The English of each, with its slips of spelling mended, if it is then accepted."""
    found: dict[str, list[str]] = {}
    for meaning in meanings:
        try:
            rules, dropped = _with_known_names(meaning, vocabulary) if vocabulary else (meaning, [])
        except HybridError:
            continue
        if rules and not (vocabulary and rules.unknown_words(vocabulary)):
            found.setdefault(" ".join(rules.knowing(vocabulary).text.splitlines()), dropped)
        if len(found) == MOST_SUGGESTIONS:
            break
    return Offers(list(found), near, tuple(dict.fromkeys(chain(*found.values()))))


def _with_known_names(rules: Rules, vocabulary: "Vocabulary") -> tuple[Rules, list[str]]:
    """A name gives way only to a near spelling. Conditions with others go, and are listed."""
    rules = rules.resolve(vocabulary)
    unknown = rules.unknown_words(vocabulary)
    if not unknown:
        return rules, []
    changes = [
        Term("change", word.kind, word.word, word.nearest)
        if word.close
        else Term("drop", word.kind, word.word)
        for word in unknown
    ]
    if "close_to" not in vocabulary.relations:
        changes.append(Term("drop", "relation", "close_to"))
    term = call("api/reading", "mended", rules.term, changes)
    dropped = [word.said for word in unknown if not word.close and word.kind != "attribute"]
    mended = Rules(Raw(term), rules.background).resolve(vocabulary)
    kept = re.findall(r"[^\W_]+", mended.text.lower())
    return mended, [word for word in dropped if not difflib.get_close_matches(word, kept, 1, 0.8)]


def _has_own_names(guess: Rules, sentence: str) -> bool:
    """Whether the sentence has a word of each type and class in `guess`, and what it ignores."""
    from hybrid.logic.vocabulary import names_used

    names = [name for kind, name in names_used(guess) if kind in ("type", "class")]
    names += [one.kind for one in guess.ignored if one.kind == "background"]
    stems = (re.split(r"[\s_-]", name.lower())[-1].removesuffix("y") for name in names)
    return all(re.search(rf"\b{re.escape(stem)}", sentence.lower()) for stem in stems)


def _guess(sentence: str, vocabulary: "Vocabulary | None") -> Rules:
    """The simplest rule with the sentence's own names, for one that no small edit mends."""
    words = re.findall(r"[^\W\d]\w*", sentence.lower())
    types, classes = (
        (sorted(vocabulary.types), sorted(vocabulary.classes)) if vocabulary else ([], [])
    )
    return Rules.from_term(call("api/reading", "guess", words, types, classes))


def _lexicon(vocabulary: "Vocabulary | None") -> list[Term | str]:
    return vocabulary.lexicon if vocabulary else []


def _places(rows: list[tuple[str, int, int]]) -> dict[str, Span]:
    return {name: (start, end) for name, start, end in reversed(rows)}
