"""The names that scenes have: for resolving typed names, refusing typos and completing words."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from hybrid.logic.bridge import Term, call
from hybrid.logic.rules import Rules
from hybrid.notes import some
from hybrid.scene import Scene

_SEPARATORS = re.compile(r"[\s_-]+")
_SPELLINGS = {"color": "colour", "gray": "grey", "center": "centre"}
_BARE = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_SAID_OTHERWISE = ("colour", "position", "background", "shade")
_WORDED = ("state", "relation")
_DEFAULT_CLASS = "other"
_LONG_SENTENCE = 25
_MOST_LISTED = 40
_SLIP = 0.75
"""How alike two words are, by difflib, when one may be a slip for the other."""


@dataclass(frozen=True, slots=True)
class UnknownWord:
    """A name in a rule that no scene has."""

    kind: str
    """type, class, relation, attribute, state, or the attribute of a value, such as colour."""
    word: str
    nearest: str | None
    advice: str
    close: bool = False
    """Whether `nearest` is so like it that it may be a slip."""

    @property
    def said(self) -> str:
        """The word as English has it: "touches" for the state ec."""
        return _said(self.kind, self.word)

    @property
    def reason(self) -> str:
        """What is wrong, as a sentence."""
        if self.kind == "class":
            return f'There is no class "{self.word}".'
        if self.kind == "state":
            return f'No scene shows "{self.said}".'
        return f'No scene has the {self.kind} "{self.said}".'

    def __str__(self) -> str:
        return f"{self.reason} {self.advice}".rstrip()


@dataclass(frozen=True, slots=True)
class Completion:
    """Any of `words` can replace the text from `start` to the cursor."""

    start: int
    words: tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary:
    """The names that rules about some scenes can use."""

    types: frozenset[str] = frozenset()
    values: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each attribute, colour among them."""
    relations: frozenset[str] = frozenset({"contain"})
    states: frozenset[str] = frozenset()
    classes: frozenset[str] = frozenset()
    """If there are none, any class is accepted."""
    qualities: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The words of whole scenes, for each attribute."""
    measures: frozenset[str] = frozenset()
    """The names of the numbers that scenes or their parts have."""
    mass: frozenset[str] = frozenset()
    """Types that take no article, beyond those of the shipped list."""
    timed: bool = False
    """Whether each of the states can be given any duration."""

    @classmethod
    def of(
        cls,
        scenes: Iterable[Scene],
        classes: Iterable[str] | None = None,
        background: Rules | None = None,
    ) -> "Vocabulary":
        """The names in `scenes` and those that `background` defines.

        The classes are the scenes' labels, unless they are given.
        """
        types, relations, states, labels = set(), {"contain"}, set[str](), set()
        values, qualities, measures = defaultdict(set), defaultdict(set), set()
        boxes = False
        for scene in scenes:
            if scene.label is not None:
                labels.add(scene.label)
            relations.update(scene.relations)
            for attribute, value in scene.properties.items():
                if isinstance(value, str):
                    qualities[attribute].add(value)
                else:
                    measures.add(attribute)
            for chain in scene.chains:
                states.update(chain.states)
            for part in scene.objects:
                types.add(part.type)
                boxes = boxes or part.box is not None
                if part.colour is not None:
                    values["colour"].add(part.colour)
                for attribute, value in part.properties.items():
                    if not isinstance(value, str):
                        measures.add(attribute)
                    if not isinstance(value, float):
                        values[attribute].add(str(value))
        # No reference image need be blurred for a rule about blurred ones to make sense.
        if "sharpness" in measures:
            for attribute, value in call("api/language", "measured"):
                qualities[attribute].add(value)
        if boxes:
            derived = call("api/language", "derived_names")
            relations.update(derived["relations"])
            values["position"].update(derived["positions"])
            measures.update(derived["measures"])
        found = cls(
            frozenset(types),
            {attribute: frozenset(names) for attribute, names in values.items()},
            frozenset(relations),
            frozenset(states),
            frozenset(labels if classes is None else classes),
            {attribute: frozenset(names) for attribute, names in qualities.items()},
            frozenset(measures),
        )
        return found._with(_names(background)["defined"]) if background else found

    def _with(self, defined: list[list[Any]]) -> "Vocabulary":
        return replace(
            self,
            types=self.types | {row[2] for row in defined if row[0] == "type"},
            relations=self.relations | {row[2] for row in defined if row[0] == "relation"},
        )

    def match(self, rules: Rules) -> tuple[list[list[Term]], list[UnknownWord]]:
        """The names of `rules` to change, as [old, new], and those that fit nothing."""
        names = _names(rules)
        known = self._with(names["defined"])
        changes: list[list[Term]] = []
        unknown: list[UnknownWord] = []
        for kind, attribute, word, forms in names["used"]:
            if kind == "quality":
                known._match_quality(attribute, word, changes, unknown)
                continue
            if kind == "state" and self.timed and word.rsplit("_", 2)[0] in self.states:
                continue
            owner = _resolve(attribute, [], known.values) if kind == "value" else ""
            if owner is None or (kind == "class" and not known.classes):
                continue
            pool = known._pool(kind, owner)
            if kind == "class" and word.endswith("ed"):  # "It should be rejected"
                forms = [*forms, word[:-2], word[:-1]]
            found = _resolve(word, forms, pool)
            if found is None and (kind, word) != ("class", _DEFAULT_CLASS):
                unknown.append(known._unknown(owner or kind, word, pool))
            elif found not in (None, word):
                of = [attribute] if kind == "value" else []
                changes.append([Term(kind, *of, word), Term(kind, *of, found)])
        # "A large cube" names no attribute, so the complaint is about "large", not about colour.
        if any(word.kind == "attribute" and word.word == "colour" for word in unknown):
            colours = [row[2] for row in names["used"] if row[:2] == ["value", "colour"]]
            unknown[:0] = [known._unknown("colour", colour, ()) for colour in colours]
        return changes, unknown

    def _match_quality(
        self, attribute: str, word: str, changes: list[list[Term]], unknown: list[UnknownWord]
    ) -> None:
        owner = _resolve(attribute, [], self.qualities) or attribute
        pool = self.qualities.get(owner, frozenset())
        found = _resolve(word, [], pool)
        if found is None:
            unknown.append(self._unknown(attribute, word, pool))
        elif found is not None and (owner, found) != (attribute, word):
            changes.append([Term("quality", attribute, word), Term("quality", owner, found)])

    def _pool(self, kind: str, attribute: str) -> Collection[str]:
        if kind == "value":
            return self.values[attribute]
        if kind == "attribute":
            return {"type", *self.values}
        if kind == "measure":
            return self.measures
        pools = {"type": self.types, "relation": self.relations, "state": self.states}
        return pools.get(kind, self.classes)

    def _unknown(self, kind: str, word: str, pool: Collection[str]) -> UnknownWord:
        folded = {_fold(_said(kind, name)): name for name in sorted(pool)}
        typed = _fold(_said(kind, word))
        ranked = difflib.get_close_matches(typed, folded, n=_MOST_LISTED, cutoff=0)
        close = [name for name in ranked if _is_slip(typed, name)]
        if not close and kind in ("type", "class"):  # In "tin mugg", the noun is "mugg".
            close = [n for n in ranked if _is_slip(typed, _fold(_SEPARATORS.split(folded[n])[-1]))]
        nearest = folded[(close or ranked)[0]] if ranked else None
        owners = [name for name, values in self.values.items() if _resolve(word, [], values)]
        if owners and kind != "class":
            advice = f"It is a value of {owners[0]}."
        elif close and nearest:
            advice = f'Did you mean "{_said(kind, nearest)}"?'
        elif kind == "state" and not pool:
            advice = f'"{_said(kind, word)}" is about tracks in a video.'
        else:
            advice = f"Known: {_listed([_said(kind, n) for n in pool], ranked)}." if pool else ""
        return UnknownWord(kind, word, nearest, advice, bool(close))

    def slip(self, words: Collection[str]) -> UnknownWord | None:
        """One of `words` that no scene has, and that is nearly another of them that some has."""
        pools = {"type": self.types, **self.values}
        known = [*self.classes, *self.relations, *(n for pool in pools.values() for n in pool)]
        for word in words:
            if _resolve(word, [], set(known)) is None:
                for kind, pool in pools.items():
                    used = {name for other in words if (name := _resolve(other, [], pool))}
                    if difflib.get_close_matches(_fold(word), map(_fold, used), cutoff=_SLIP):
                        return self._unknown(kind, word, used)
        return None

    @cached_property
    def lexicon(self) -> list[Term | str]:
        """What the grammar needs to read and show these names: see grammar/known.pl."""
        colours = {_fold(colour) for colour in self.values.get("colour", ())}
        types = {_fold(name) for name in self.types}
        names = self.types.union(
            self.classes, self.measures, *self.values.values(), *self.qualities.values()
        )
        folded = Counter(map(_fold, names))
        entries: list[Term | str] = ["video"] if self.states else []
        # A relation is typed as words where those cannot be the words of a video's states.
        entries += [
            Term("relation", *r) for r in _longest_first(() if self.states else self.relations)
        ]
        for words, name in _longest_first(names):
            if len(words) == 1 and not (name.endswith("s") and folded[_fold(name[:-1])] == 0):
                if folded[_fold(name)] == 1 and _BARE.fullmatch(name) and not name.islower():
                    entries.append(Term("single", name))
            elif words[-1] in ("of", "to", "than"):
                continue  # A class left_of would take the words of "to the left of".
            # "A red light" is a light that is red, wherever it can be.
            elif not (words[0] in colours and "".join(words[1:]) in types):
                entries.append(Term("compound", words, name))
        entries += [Term("mass", name) for name in sorted(self.mass)]
        values = frozenset().union(*self.values.values(), *self.qualities.values()) - self.types
        entries += [Term("value", name.lower()) for name in sorted(values)]
        entries += [Term("class", name) for name in sorted(self.classes)]
        entries += [Term("name", name.lower()) for name in sorted(names | self.relations)]
        for kind, attributes in (("adjective", self.values), ("quality", self.qualities)):
            owners = Counter(word for words in attributes.values() for word in words)
            entries += [
                Term(kind, word, attribute)
                for attribute, words in attributes.items()
                if attribute not in _SAID_OTHERWISE
                for word in sorted(words)
                if owners[word] == 1
            ]
        return entries

    def terms(self) -> list[Term]:
        """Every name, as prolog/hybrid/rules/names.pl writes them."""
        kinds = ("type", "class", "relation", "state", "attribute", "measure")
        return [Term(kind, name) for kind in kinds for name in sorted(self._pool(kind, ""))] + [
            Term(kind, attribute, value)
            for kind, attributes in (("value", self.values), ("quality", self.qualities))
            for attribute, values in attributes.items()
            for value in sorted(values)
        ]


def next_words(prefix: str, vocabulary: Vocabulary | None = None) -> list[str]:
    """The words that can follow `prefix` in a sentence that is accepted.

    A long sentence is steered to its end, wherever it can end.
    """
    words = _following(prefix, vocabulary)
    if len(re.split(r"\.\s", prefix)[-1].split()) < _LONG_SENTENCE:
        return words
    return [word for word in words if word in ("then", ".")] or words


def _following(prefix: str, vocabulary: Vocabulary | None) -> list[str]:
    names, words = (vocabulary.terms(), vocabulary.lexicon) if vocabulary else ([], [])
    return list(call("api/reading", "following", prefix, names, words))


def complete(prefix: str, vocabulary: Vocabulary | None = None) -> Completion:
    """What can finish the word that `prefix` ends in, or follow it after a space."""
    unclosed = len(re.findall(r'(?<!\\)"', prefix.rpartition("\n")[2])) % 2
    start = prefix.rindex('"') if unclosed else len(re.sub(r"[\w/-]+\Z", "", prefix))
    # The last words may also be the first of a longer name.
    names = (*vocabulary.types, *vocabulary.classes) if vocabulary and not unclosed else ()
    spaced = [name.replace("_", " ").casefold() for name in names]
    earlier = [
        word.start()
        for word in list(re.finditer(r"\S+", prefix[:start]))[:-4:-1]
        if any(name.startswith(prefix[word.start() :].casefold()) for name in spaced)
    ]
    for place in (start, *earlier):
        typed = prefix[place:].casefold().lstrip('"')
        words = (_following if typed else next_words)(prefix[:place], vocabulary)
        if fitting := tuple(w for w in words if w.casefold().lstrip('"').startswith(typed)):
            return Completion(place, fitting)
    return Completion(start, ())


def names_used(rules: Rules) -> set[tuple[str, str]]:
    """The kind and word of each name in `rules`."""
    return {(kind, word) for kind, _, word, _ in _names(rules)["used"]}


@cache
def _said(kind: str, name: str) -> str:
    return str(call("api/language", "name_english", kind, name)) if kind in _WORDED else name


def _is_slip(typed: str, name: str) -> bool:
    """Whether the two are spelt nearly alike, as "cta" and "cat" are."""
    swapped = (typed[:i] + typed[i : i + 2][::-1] + typed[i + 2 :] for i in range(len(typed)))
    return name in swapped or difflib.SequenceMatcher(None, name, typed).ratio() >= _SLIP


def _listed(names: Iterable[str], first: Collection[str]) -> str:
    """The names in order, with those that fold to one of `first` before any that are cut."""
    spellings = defaultdict(list)
    for name in sorted(names, key=lambda name: (_fold(name) not in first, name.casefold(), name)):
        spellings[_fold(name)].append(name)
    entries = [
        f"{name} (in {len(others) + 1} spellings, which are separate words)" if others else name
        for name, *others in spellings.values()
    ]
    return some(entries, _MOST_LISTED)


def _names(rules: Rules) -> dict[str, Any]:
    return dict(call("api/language", "names", rules.term, rules.background))


def _longest_first(names: Iterable[str]) -> list[tuple[list[str], str]]:
    """The words of each name. A hyphen may be typed as it is, or as a space."""
    split = [
        (list(words), name)
        for name in sorted(names)
        for words in dict.fromkeys(
            tuple(re.split(gaps, name.strip().lower())) for gaps in (r"[\s_]+", _SEPARATORS)
        )
    ]
    return sorted(split, key=lambda item: -len(item[0]))


def _fold(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("’", "'")
    return "".join(_SPELLINGS.get(word, word) for word in _SEPARATORS.split(plain))


def _resolve(word: str, forms: list[str], pool: Collection[str]) -> str | None:
    """The one name of `pool` that `word` can mean: itself, in another case, or in another form."""
    if word in pool:
        return word
    same = [name for name in pool if name.casefold() == word.casefold()]
    for form in [word, *forms]:
        same = same or [name for name in pool if _fold(name) == _fold(form)]
    return same[0] if len(same) == 1 else None
