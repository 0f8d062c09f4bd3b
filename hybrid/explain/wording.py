"""Reading the rules that a person wrote for a model, and refusing words that no image has."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.logic.effects import refuse_idle
from hybrid.logic.rules import Rules
from hybrid.logic.syntax import RuleError
from hybrid.logic.vocabulary import Vocabulary
from hybrid.logic.written import RulesText

Written = Rules | RulesText | StrPath
"""Rules, their English as a `str`, or the file that holds them as a `Path`."""

_IF_MEANT = "If you do mean it, allow it with --new-word."


def read_rules(written: Written, vocabulary: Vocabulary, new_words: Iterable[str] = ()) -> Rules:
    """The rules, spelt as in `vocabulary`. A word that it lacks is refused, unless it is new.

    The colour or class that a biased set lacks can be the very one that an edit is about.
    """
    vocabulary = widened(vocabulary, new_words)
    source, found = _opened(written)
    if isinstance(found, str):
        return _parse(found, source, vocabulary)
    for word in found.unknown_words(vocabulary):
        raise HybridError(f"{source}: {word.reason} {_advice(word.advice)}")
    return found.resolve(vocabulary)


def read_correction(
    written: Written, vocabulary: Vocabulary, new_words: Iterable[str], beside: Rules
) -> Rules:
    """As `read_rules`. A written definition that no rule uses, here or `beside`, is refused."""
    rules = read_rules(written, vocabulary, new_words)
    if not isinstance(written, Rules) and not all(rule.classes for rule in rules):
        source, found = _opened(written)
        text = found if isinstance(found, str) else None
        refuse_idle(rules, widened(vocabulary, new_words), text, source=source, beside=beside)
    return rules


def read_original(written: Written, vocabulary: Vocabulary) -> Rules:
    """The rules before an edit. They are never run, so they may have any word."""
    source, found = _opened(written)
    if isinstance(found, str):
        with suppress(RuleError):
            return Rules.parse(found, source=source, vocabulary=vocabulary)
        found = Rules.parse(found, source=source)
    return found.resolve(vocabulary)


def widened(vocabulary: Vocabulary, words: Iterable[str]) -> Vocabulary:
    """`vocabulary`, in which each of `words` may be a class, a type or a value."""
    new = frozenset([words] if isinstance(words, str) else words)
    values = {attribute: names | new for attribute, names in vocabulary.values.items()}
    return replace(
        vocabulary, types=vocabulary.types | new, values=values, classes=vocabulary.classes | new
    )


def _opened(written: Written) -> tuple[str, Rules | str]:
    """What messages call them, and the rules or their English."""
    if isinstance(written, Rules):
        return "rules", written
    # Text is never taken for a file's name, as it may come from a web page.
    if isinstance(written, str):
        return "rules", written
    found = written if isinstance(written, RulesText) else RulesText.of(Path(written))
    return found.source, found.rules() if found.lpad else found.text


def _parse(english: str, source: str, vocabulary: Vocabulary) -> Rules:
    try:
        return Rules.parse(english, source=source, vocabulary=vocabulary)
    except RuleError as error:
        if not error.reason.startswith(("There is no class", "No scene has")):
            raise
        if error.reason.startswith("No scene has") and _only_ignores(
            english[slice(*error.sentence)]
        ):
            raise
        raise error.advising(_advice(error.advice)) from None


def _only_ignores(sentence: str) -> bool:
    """A new word would not help such a sentence: what no image shows cannot be changed."""
    with suppress(RuleError):
        return not len(Rules.parse(sentence))
    return False


def _advice(advice: str) -> str:
    return advice if advice.startswith(("Did you", "It is a")) else f"{advice} {_IF_MEANT}".strip()
