"""The error that points into the text of rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from hybrid.errors import HybridError
from hybrid.logic.bridge import call


class RuleError(HybridError):
    """Rules that cannot be read. The message shows the line, a caret and what to do."""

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

    def __reduce__(self) -> tuple[type["RuleError"], tuple[dict[str, Any]]]:
        return RuleError, (self._report,)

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
