"""The error that points into the text of rules."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hybrid.errors import HybridError
from hybrid.logic.bridge import call


class Offers(NamedTuple):
    """Sentences that are accepted in place of one that is refused."""

    texts: Sequence[str]
    near: bool
    """False where so much had to change that they may say something else."""
    left_out: Sequence[str] = ()
    """The typed words without which they say more, or the opposite."""
    example: bool = False
    """Whether they have a name that was not typed, and so only show the form of a sentence."""


class RuleError(HybridError):
    """Rules that are refused. The message shows the line, a caret and a sentence that works."""

    def __init__(self, report: Mapping[str, Any]) -> None:
        super().__init__(report["text"])
        self._report = dict(report)
        self.reason: str = report["reason"]
        self.advice: str = report["advice"]
        self.line: int = report["line"]
        self.column: int = report["column"]
        self.start: int = report["start"]
        """With `end`, the offsets of the characters at fault."""
        self.end: int = report["end"]
        self.expected: tuple[str, ...] = tuple(report.get("expected", ()))
        """What could come there: words, and kinds of word such as `<a type>`."""
        self.sentence: tuple[int, int] = tuple(report.get("sentence", (self.start, self.end)))
        """The offsets of the sentence at fault."""

    @property
    def suggestions(self) -> tuple[str, ...]:
        """English that is accepted in place of that sentence, the nearest first.

        They are searched for on first use, here or by `str`, which can take a second.
        """
        return tuple(self._offers.texts)

    @property
    def question(self) -> str:
        """What introduces them."""
        several = len(self.suggestions) > 1
        offers, these = self._offers, "These are" if several else "This is"
        if offers.example:
            return "Nothing like it is accepted. As an example only, a sentence looks like this:"
        if offers.left_out:
            words = " and ".join(f'"{word}"' for word in offers.left_out)
            return f"{these} accepted, but leaving out {words} can strengthen or reverse a rule:"
        if offers.near:
            return "Did you mean one of these?" if several else "Did you mean this?"
        return f"{these} accepted, but may not be what you mean:"

    @cached_property
    def _offers(self) -> Offers:
        found = self._report.get("suggestions", Offers((), True))
        return found() if callable(found) else found

    def __str__(self) -> str:
        offers = [f"  {text}" for text in self.suggestions]
        return "\n".join([self._report["text"], *([self.question, *offers] if offers else [])])

    def __reduce__(self) -> tuple[type["RuleError"], tuple[dict[str, Any]]]:
        return RuleError, ({**self._report, "suggestions": self._offers},)

    def corrected(self, suggestion: str | None = None) -> str:
        """The whole text, with a suggestion in place of the sentence. By default, the first."""
        text, (start, end) = self._report["typed"], self.sentence
        return f"{text[:start]}{suggestion or self.suggestions[0]}{text[end:]}"

    def offering(
        self,
        suggestions: Offers | Callable[[], Offers],
        typed: str,
        sentence: tuple[int, int],
    ) -> "RuleError":
        """This error, with suggestions for the characters `sentence` of the text `typed`."""
        own = {"suggestions": suggestions, "typed": typed, "sentence": sentence}
        return RuleError({**self._report, **own})

    def advising(self, advice: str) -> "RuleError":
        """This error, with other advice."""
        located = self._report["text"].removesuffix(self.advice).rstrip("\n")
        return RuleError({**self._report, "advice": advice, "text": f"{located}\n{advice}".strip()})

    @classmethod
    def at(
        cls,
        source: str,
        text: str,
        span: tuple[int, int],
        reason: str,
        advice: str = "",
        expected: Sequence[str] = (),
    ) -> "RuleError":
        """The error about the characters `span` of `text`."""
        report = call("api/language", "locate", source, text, *span, reason, advice)
        return cls({**report, "expected": expected})
