"""Rules: a program that can be said, read, compared and edited. Prolog does each of these."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.display import Displayed
from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text, write_text
from hybrid.logic.bridge import Raw, Term, call

if TYPE_CHECKING:
    from hybrid.logic.changes import Difference
    from hybrid.logic.vocabulary import UnknownWord, Vocabulary

STYLES = ("plain", "paper", "explicit", "brief")
LPAD_SUFFIXES = (".pl", ".lpad", ".cpl")
_NOTHING = Raw("[]")


@dataclass(frozen=True, slots=True)
class Head:
    """One conclusion of a rule."""

    kind: str
    """`type`, `veto`, `starts`, `ends` or `relation`."""
    name: str
    probability: float

    @property
    def gives(self) -> bool:
        """Whether it gives its name to something. A video in which an action starts has it."""
        return self.kind in ("type", "starts")


@dataclass(frozen=True, slots=True)
class Condition:
    """One thing that a rule asks. A variable is its position among the rule's, from 0."""

    kind: str
    """object, type, property, relation, chain, inequality, order, negation, count, quality,
    measure or alternatives."""
    text: str
    """A clause that stands alone: "the triangle is on the square"."""
    positions: tuple[int, ...]
    """Of its literals in the rule's body, from 0."""
    variables: tuple[int, ...]
    """Those that it shares with the rest of the rule."""
    key: str = field(repr=False)
    """The same for conditions that differ only in their variables."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """The characters `start:end` of the text refer to a variable of the rule at `rule`."""

    start: int
    end: int
    rule: int
    variable: int


@dataclass(frozen=True, slots=True)
class Ignored:
    """Something that must not change a model's answer."""

    kind: str
    """background, colour, position, type or quality."""
    name: str | None = None
    """Of the type or quality."""
    classes: tuple[str, ...] = ()
    """Those for which it does not matter. None are listed where that is all of them."""


@dataclass(frozen=True)
class Rules(Displayed):
    """Class rules, vetoes and concept rules, perhaps an Otherwise class, and statements.

    The statements are "Nothing else is ..." and "Ignore ...". They are not rules, so `len` and
    iteration pass over them.
    """

    term: Raw = _NOTHING
    background: Raw = field(default=_NOTHING, compare=False, repr=False)
    """Concept rules that these may use; see `given`."""
    words: "Vocabulary | None" = field(default=None, compare=False, repr=False)
    """The names that the style `plain` may show bare; see `knowing`."""

    @classmethod
    def from_term(cls, text: str) -> "Rules":
        """The program that Prolog wrote with `program_term/2`."""
        return cls(Raw(text))

    @classmethod
    def ignoring(cls, *ignored: Ignored) -> "Rules":
        """The statements that each of these does not matter."""
        things = [Term(i.kind, i.name) if i.name is not None else i.kind for i in ignored]
        classes = [list(i.classes) or "all" for i in ignored]
        return cls._stating([Term("ignore", *pair) for pair in zip(things, classes, strict=True)])

    @classmethod
    def closing(cls, classes: Iterable[str]) -> "Rules":
        """The statements that nothing else is of these classes."""
        return cls._stating([Term("only", name) for name in classes])

    @classmethod
    def _stating(cls, facts: list[Term]) -> "Rules":
        reply = _ask("read_lpad", facts)
        if "term" not in reply:
            raise HybridError(reply["reason"])
        return cls.from_term(reply["term"])

    @classmethod
    def parse(
        cls, english: str, *, source: str = "rules", vocabulary: "Vocabulary | None" = None
    ) -> "Rules":
        """Read English. With a vocabulary, names are resolved and an unknown one is refused."""
        from hybrid.logic.reading import Reading

        reading = Reading.of(english, source, vocabulary)
        if vocabulary is None:
            return reading.rules
        for unknown in reading.rules.unknown_words(vocabulary):
            raise reading.refusal(unknown)
        return reading.rules.resolve(vocabulary)

    @classmethod
    def from_lpad(cls, text: str, *, source: str = "rules") -> "Rules":
        """Read LPAD clauses, as data."""
        from hybrid.logic.lpad import read_lpad

        return cls.from_term(read_lpad(text, source))

    @classmethod
    def load(cls, path: StrPath, *, vocabulary: "Vocabulary | None" = None) -> "Rules":
        """Read LPAD from a .pl file, and English from any other, as `read` does."""
        return cls.read(read_text(path), str(path), lpad=is_lpad(path), vocabulary=vocabulary)

    @classmethod
    def read(
        cls, text: str, source: str, *, lpad: bool, vocabulary: "Vocabulary | None" = None
    ) -> "Rules":
        """Read LPAD or English.

        With a vocabulary, names are resolved. Unknown ones stay, for `unknown_words` to name.
        """
        from hybrid.logic.reading import Reading

        if lpad:
            rules = cls.from_lpad(text, source=source)
        else:
            rules = Reading.of(text, source, vocabulary).rules
        return rules.resolve(vocabulary) if vocabulary else rules

    def save(self, path: StrPath, style: str = "plain") -> None:
        """Write LPAD to a .pl file, and to any other English that reads the same with no scenes."""
        write_text(path, (self.lpad if is_lpad(path) else self.knowing(None).say(style)) + "\n")

    def given(self, background: "Rules | None") -> "Rules":
        """These rules, knowing which types and relations `background` defines.

        A roof can also be a triangle, so their English keeps an "another" that two detected
        types would make needless.
        """
        return replace(self, background=background.term) if background else self

    def knowing(self, vocabulary: "Vocabulary | None") -> "Rules":
        """These rules, to be shown where the names of `vocabulary` are known.

        The style `plain` then says a tree trunk for "tree trunk" or tree_trunk, which only
        `parse` with that vocabulary reads back.
        """
        return replace(self, words=vocabulary)

    def _style(self, style: str) -> str | Term:
        return Term(style, self.words.lexicon) if self.words and style == "plain" else style

    def say(self, style: str = "plain") -> str:
        """The English, a sentence a line."""
        return "\n".join(_ask("say", self.term, self.background, self._style(style)))

    @cached_property
    def text(self) -> str:
        """The English, in the style `plain`."""
        return self.say()

    @cached_property
    def lpad(self) -> str:
        """The LPAD clauses."""
        return str(_ask("write_lpad", self.term))

    def equivalent(self, other: "Rules") -> bool:
        """Whether they differ at most in variable names, literal order and redundant literals."""
        return bool(_ask("same_meaning", self.term, other.term))

    def conditions(self, style: str = "plain") -> list[tuple[Condition, ...]]:
        """For each rule, its conditions."""
        return [
            tuple(Condition(kind, text, tuple(at), tuple(of), key) for kind, text, at, of, key in r)
            for r in _ask("conditions", self.term, self.background, self._style(style))
        ]

    def phrases(self, style: str = "plain") -> list[Phrase]:
        """The noun phrases of `say(style)`."""
        rows = _ask("phrases", self.term, self.background, self._style(style))
        return [Phrase(*row) for row in rows]

    def diff(self, other: "Rules", style: str = "plain") -> "Difference":
        """What changes from these rules to `other`."""
        from hybrid.logic.changes import difference

        words = self.words or other.words
        return difference(self.knowing(words), other.knowing(words), style)

    def resolve(self, vocabulary: "Vocabulary") -> "Rules":
        """These rules with the scenes' spelling of names that differ in case, number or spacing."""
        changes, _ = vocabulary.match(self)
        return replace(self, term=Raw(_ask("rename", self.term, changes))) if changes else self

    def renamed(self, types: Mapping[str, str]) -> "Rules":
        """These rules with other names for some types of object."""
        changes = [[Term("type", old), Term("type", new)] for old, new in types.items()]
        return replace(self, term=Raw(_ask("rename", self.term, changes)))

    def unknown_words(self, vocabulary: "Vocabulary") -> "list[UnknownWord]":
        """The names that no scene has, in any spelling that `resolve` accepts."""
        return vocabulary.match(self)[1]

    @cached_property
    def _outline(self) -> dict[str, Any]:
        return dict(_ask("outline", self.term, self.background))

    @property
    def heads(self) -> tuple[Head, ...]:
        """The conclusions of all the rules, in order."""
        return tuple(Head(*head) for rule in self._outline["rules"] for head in rule["heads"])

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that rules give or veto, in order, without the Otherwise class."""
        rules = [rule for rule in self._outline["rules"] if not rule["concept"]]
        return tuple(dict.fromkeys(name for rule in rules for _, name, _ in rule["heads"]))

    @property
    def otherwise(self) -> str | None:
        """The class that an Otherwise sentence gives, if there is one."""
        default: str | None = self._outline["otherwise"]
        return default

    @cached_property
    def _statements(self) -> dict[str, Any]:
        return dict(_ask("statements", self.term))

    @property
    def closed(self) -> tuple[str, ...]:
        """The classes that only their rules give: "Nothing else is a house."."""
        return tuple(dict.fromkeys(self._statements["closed"]))

    @property
    def ignored(self) -> tuple[Ignored, ...]:
        """What does not matter."""
        rows = self._statements["ignored"]
        return tuple(dict.fromkeys(Ignored(kind, name, tuple(of)) for kind, name, of in rows))

    @property
    def has_uncertain_concepts(self) -> bool:
        """Whether a concept rule has a probability under 1, which takes ProbLog to decide."""
        rules = [rule for rule in self._outline["rules"] if rule["concept"]]
        return any(probability < 1 for rule in rules for _, _, probability in rule["heads"])

    def __add__(self, other: "Rules") -> "Rules":
        """The rules and statements of both. Of two Otherwise classes, the second stands."""
        known = other.background if self.background == _NOTHING else self.background
        return Rules(Raw(_ask("join", self.term, other.term)), known, self.words or other.words)

    def __iter__(self) -> Iterator["Rules"]:
        """Each rule by itself. Otherwise is not a rule."""
        concepts = Raw(self._outline["concepts"])
        return (Rules(Raw(rule["term"]), concepts, self.words) for rule in self._outline["rules"])

    def __len__(self) -> int:
        return len(self._outline["rules"])

    def __bool__(self) -> bool:
        """False only with no sentence at all."""
        return self.term != _NOTHING

    def __str__(self) -> str:
        return self.text


def _ask(predicate: str, *arguments: Any) -> Any:
    return call("api/language", predicate, *arguments)


def is_lpad(path: StrPath) -> bool:
    """Whether a file of this name holds LPAD, and not English."""
    return Path(path).suffix.lower() in LPAD_SUFFIXES
