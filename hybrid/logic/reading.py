"""English to rules, or else to a refusal with the nearest sentences that are accepted."""

import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from hybrid.errors import HybridError
from hybrid.logic.bridge import Raw, Term, call
from hybrid.logic.rules import Rules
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
            found = call("api/reading", "meanings", text, _lexicon(vocabulary))
            if found is None:
                return Offers([], True)
            others = Rules.from_term(found["others"])
            meanings = [Rules.from_term(term).given(others) for term in found["terms"]]
            if vocabulary:
                meanings = [rules for rules in meanings if not _far_fetched(rules, vocabulary)] or (
                    meanings if found["near"] else []
                )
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
        nearest = partial(_suggestions, [rules], self.text[slice(*span)], self.vocabulary)
        return error.offering(nearest, self.text, span)


def _suggestions(
    meanings: list[Rules], sentence: str, vocabulary: "Vocabulary | None", near: bool = True
) -> Offers:
    if texts := _accepted(meanings, vocabulary):
        return Offers(texts, near)
    return Offers(_accepted([_guess(sentence, vocabulary)], vocabulary), False)


def _far_fetched(rules: Rules, vocabulary: "Vocabulary") -> bool:
    """Whether a type or class would have to give way to one that is nothing like it."""
    unknown = rules.unknown_words(vocabulary)
    return any(word.kind in ("type", "class") and not word.close for word in unknown)


def _accepted(meanings: list[Rules], vocabulary: "Vocabulary | None") -> list[str]:
    """The English of each, with the nearest known name for an unknown one, if it is accepted."""
    found: dict[str, None] = {}
    for meaning in meanings:
        try:
            rules = _with_known_names(meaning, vocabulary) if vocabulary else meaning
        except HybridError:
            continue
        if rules and not (vocabulary and rules.unknown_words(vocabulary)):
            found[" ".join(rules.knowing(vocabulary).text.splitlines())] = None
        if len(found) == MOST_SUGGESTIONS:
            break
    return list(found)


def _with_known_names(rules: Rules, vocabulary: "Vocabulary") -> Rules:
    """A type or class gives way to the nearest. Other names do so only if one is close."""
    rules = rules.resolve(vocabulary)
    needed = ("type",) if rules.ignored else ("type", "class")
    changes = [
        Term("change", word.kind, word.word, word.nearest)
        if word.nearest and (word.close or word.kind in needed)
        else Term("drop", word.kind, word.word)
        for word in rules.unknown_words(vocabulary)
    ]
    if not changes:
        return rules
    if "close_to" not in vocabulary.relations:
        changes.append(Term("drop", "relation", "close_to"))
    term = call("api/reading", "mended", rules.term, changes)
    return Rules(Raw(term), rules.background).resolve(vocabulary)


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
