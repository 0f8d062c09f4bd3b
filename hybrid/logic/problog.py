"""Exports to ProbLog and cplint, and exact decisions where facts or concepts are uncertain."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

from hybrid.errors import HybridError
from hybrid.logic.bridge import call
from hybrid.logic.facts import Decision, scene_term
from hybrid.logic.rules import Rules
from hybrid.progress import track
from hybrid.scene import Scene

DIALECTS = ("problog", "cplint")
SECONDS_A_SCENE = 60.0
_SMALL_SCENE = 10
_SCENE = "scene"

Query = tuple[str, ...]
"""A predicate and its arguments."""


def export(
    rules: Rules, dialect: str = "problog", scenes: Iterable[Scene] = (), *, uncertain: bool = False
) -> str:
    """A program in which class(Scene, Class) has our score, with the facts of `scenes`.

    With `uncertain`, a detection's score is the probability that the part is there.
    """
    if dialect not in DIALECTS:
        raise HybridError(f'There is no export to "{dialect}". Choose {" or ".join(DIALECTS)}.')
    facts = [[scene_term(scene), _scores(scene, uncertain)] for scene in scenes]
    return str(call("api/export", "whole_program", rules.term, dialect, facts))


def decide_uncertain(
    rules: Rules,
    scenes: Iterable[Scene],
    background: Rules | None = None,
    *,
    scores: bool = True,
    seconds: float = SECONDS_A_SCENE,
) -> list[Decision]:
    """As `Facts.decide(background + rules)`, with each part as likely as its score.

    With `scores=False` the parts are certain, and only concept rules bring uncertainty.
    A rule counts as fired if it has any chance of holding. A scene that takes more than
    `seconds` is refused.
    """
    program = background + rules if background else rules
    asked = call("api/export", "questions", program.term)
    classes = {name: ("class", _SCENE, atom) for name, atom in asked["classes"]}
    bodies = {position: (f"rule_{position}", _SCENE) for position in asked["positions"]}
    given = [[head.name for head in rule.heads if head.gives] for rule in program]
    default = asked["classes"][-1][0]
    queries = [*classes.values(), *bodies.values()]
    decisions = []
    with _solver(seconds) as solve:
        for scene in track(list(scenes), "Deciding with ProbLog"):
            term = scene_term(replace(scene, id=_SCENE))
            facts = call("api/export", "scene_facts", program.term, term, _scores(scene, scores))
            chances = solve(scene, asked["rules"], "\n".join(facts), queries)
            fired = tuple(position for position, body in bodies.items() if chances[body] > 0)
            names = [name for position in fired for name in given[position]] + [default]
            # Rounded as in Prolog, so that the earlier rule and not the arithmetic breaks a tie.
            found = {name: round(chances[classes[name]], 12) for name in names}
            ranked = sorted(found.items(), key=lambda item: -item[1])
            decisions.append(Decision(*ranked[0], dict(ranked), fired))
    return decisions


def _scores(scene: Scene, uncertain: bool) -> list[float]:
    return [float(p.score) if uncertain and p.score is not None else 1.0 for p in scene.objects]


@contextmanager
def _solver(seconds: float) -> Iterator[Callable[..., dict[Query, float]]]:
    """Exact inference can take exponential time and memory, and its C code hears no Ctrl-C.

    So all but small scenes go to a process that can be stopped.
    """
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
    from problog.errors import ProbLogError

    worker = None

    def solve(scene: Scene, *problem: Any) -> dict[Query, float]:
        nonlocal worker
        try:
            if len(scene.objects) <= _SMALL_SCENE:
                return _chances(*problem)
            worker = worker or ProcessPoolExecutor(max_workers=1)
            return dict(worker.submit(_chances, *problem).result(seconds))
        except (TimeoutError, BrokenProcessPool, MemoryError, RecursionError) as error:
            raise HybridError(
                f"{scene.id}: exact inference over its {len(scene.objects)} objects needs more "
                f"than {seconds:g} s, or more memory than there is. Raise --min-score to leave "
                "fewer doubtful objects."
            ) from error
        except ProbLogError as error:
            raise HybridError(f"{scene.id}: ProbLog cannot run these rules: {error}") from error

    try:
        yield solve
    finally:
        if worker:
            worker.shutdown(kill_workers=True)


def _chances(rules: str, facts: str, queries: list[Query]) -> dict[Query, float]:
    from problog import get_evaluatable
    from problog.engine import DefaultEngine
    from problog.logic import Term
    from problog.program import PrologString

    database = _prepared(rules).extend()
    for fact in PrologString(facts):
        database += fact
    terms = {query: Term(query[0], *map(Term, query[1:])) for query in queries}
    formula = DefaultEngine().ground_all(database, queries=list(terms.values()))
    chances = get_evaluatable("sdd").create_from(formula).evaluate()
    return {query: float(chances[term]) for query, term in terms.items()}


@lru_cache(maxsize=1)
def _prepared(rules: str) -> Any:
    from problog.engine import DefaultEngine
    from problog.program import PrologString

    return DefaultEngine().prepare(PrologString(rules))
