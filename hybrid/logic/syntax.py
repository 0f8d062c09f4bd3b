"""The error that points into the text of rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from hybrid.errors import HybridError
from hybrid.logic.bridge import call


class RuleError(HybridError):
    """Rules that are refused. The message shows the line, a caret and a sentence that works."""

    def __init__(self, report: Mapping[str, Any]) -> None:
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
        self.suggestions: tuple[str, ...] = tuple(report.get("suggestions", ()))
        """English that is accepted in place of the sentence at fault, the nearest first."""
        self.sentence: tuple[int, int] = tuple(report.get("sentence", (self.start, self.end)))
        """The offsets of that sentence."""
        question = (
            "Did you mean one of these?" if len(self.suggestions) > 1 else "Did you mean this?"
        )
        offer = [question, *(f"  {text}" for text in self.suggestions)] if self.suggestions else []
        super().__init__("\n".join([report["text"], *offer]))

    def __reduce__(self) -> tuple[type["RuleError"], tuple[dict[str, Any]]]:
        return RuleError, (self._report,)

    def corrected(self, suggestion: str | None = None) -> str:
        """The whole text, with a suggestion in place of the sentence. By default, the first."""
        text, (start, end) = self._report["typed"], self.sentence
        return f"{text[:start]}{suggestion or self.suggestions[0]}{text[end:]}"

    def offering(
        self, suggestions: Sequence[str], typed: str, sentence: tuple[int, int] | None = None
    ) -> "RuleError":
        """This error, with suggestions for the characters `sentence` of the text `typed`."""
        own = {"suggestions": suggestions, "typed": typed, "sentence": sentence or self.sentence}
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
