"""The default method: a saliency network whose one layer of weights is a ridge regression.

A chain's saliency is the product of its context (whether its tracks move, and meet) and a learned
relevance, normalised over all the chains that occur with it. The classes' scores are a weighted
sum of the saliencies, so the effect of each chain on the decision is known exactly.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import linalg, sparse
from scipy.special import logsumexp, softmax

from hybrid.video.chains.calculi import EVERYDAY
from hybrid.video.chains.notation import ANY, Pattern, Views
from hybrid.video.chains.runs import Occurrence
from hybrid.video.recognisers.observation import INNER_FOLDS, Examples, Observation, Salient

IDLE = 0.25
"""The weight of a track that stays in one place, beside one that ranges widely."""
REMOTE = 0.4
"""The weight of two tracks that never meet."""
TOPOLOGY = 2.0
"""The weight of a change of topology: of equal evidence, the kind that people read best decides."""
PENALTIES = (0.03, 0.1, 0.3, 1.0)
LANCZOS_STEPS = 25
"""A fixed number, so that training takes time in proportion to the videos."""
SHARPNESS = np.geomspace(1, 16, 25)


class Evidence(NamedTuple):
    """The mass that each occurrence gives to each of its views, in each phase of the video."""

    views: Sequence[Pattern]
    occurrence: np.ndarray
    view: np.ndarray
    mass: np.ndarray
    total: np.ndarray
    """The mass of each view."""


@dataclass(frozen=True, eq=False)
class SaliencyNetwork:
    vocabulary: Mapping[Pattern, int]
    relevance: np.ndarray
    """By chain and phase."""
    weights: np.ndarray
    """By chain, phase and class."""
    bias: np.ndarray

    calculi: ClassVar[str] = EVERYDAY
    seeded: ClassVar[bool] = False

    @classmethod
    def fit(cls, examples: Examples, seed: int) -> "SaliencyNetwork":
        vocabulary, amounts = _design([_evidence(seen) for seen in examples.observations])
        targets = np.eye(examples.classes, dtype=np.float32)[examples.labels]
        held_out = np.zeros((len(PENALTIES), *targets.shape))
        for fold in examples.folds(INNER_FOLDS):
            relevance, fits = _solve(amounts[~fold], targets[~fold], PENALTIES)
            saliency = _normalised(amounts[fold], relevance)
            held_out[:, fold] = [saliency @ weights + bias for weights, bias in fits]
        # The penalty and the sharpness of the softmax that best predict the held-out classes.
        logits = SHARPNESS[:, None, None, None] * held_out
        loss = (logsumexp(logits, -1) - (logits * targets).sum(-1)).sum(-1)
        sharp, best = np.unravel_index(loss.argmin(), loss.shape)
        relevance, [(weights, bias)] = _solve(amounts, targets, [PENALTIES[best]])
        shape, scale = (len(vocabulary), _phases(examples.observations[0])), float(SHARPNESS[sharp])
        weights = weights.reshape(*shape, examples.classes)
        return cls(vocabulary, relevance.reshape(shape), weights * scale, bias * scale)

    def probabilities(self, observation: Observation) -> np.ndarray:
        evidence = _evidence(observation)
        relevance, weights = self._rows(evidence)
        saliency = _amount(evidence.total) * relevance
        return softmax(self._logits(np.einsum("vp,vpc->c", saliency, weights), (saliency**2).sum()))

    def saliency(self, observation: Observation, label: int) -> list[Salient]:
        """Each chain's score is the fall in the class's log-odds when that chain is taken out."""
        units = defaultdict(list)
        for number, chain in enumerate(observation.occurrences):
            units[observation.clip_of(chain), observation.patterns[number]].append(number)
        if not units:
            return []
        unit_of = np.zeros(len(observation.occurrences), np.int64)
        for unit, numbers in enumerate(units.values()):
            unit_of[numbers] = unit
        evidence = _evidence(observation)
        relevance, weights = self._rows(evidence)
        saliency = _amount(evidence.total) * relevance
        sums, squares = np.einsum("vp,vpc->c", saliency, weights), (saliency**2).sum()

        keys = unit_of[evidence.occurrence] * len(evidence.views) + evidence.view
        keys, cell = np.unique(keys, return_inverse=True)
        owner, view = np.divmod(keys, len(evidence.views))
        left = evidence.total[view] - _sum_by(cell, evidence.mass, len(keys))
        before, after = saliency[view], _amount(left.clip(0)) * relevance[view]
        lost = np.einsum("vp,vpc->vc", before - after, weights[view])
        lost_squares = (before**2 - after**2).sum(1, keepdims=True)
        without = self._logits(
            sums - _sum_by(owner, lost, len(units)),
            squares - _sum_by(owner, lost_squares, len(units)),
        )
        scores = _log_odds(self._logits(sums, squares), label) - _log_odds(without, label)
        return [
            Salient(*unit, score, numbers)
            for (unit, numbers), score in zip(units.items(), scores.tolist(), strict=True)
        ]

    def _rows(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """The relevance and weights of some views; none for one that training never showed."""
        rows = np.array([self.vocabulary.get(view, -1) for view in evidence.views], np.int64)
        return self.relevance[rows] * (rows >= 0)[:, None], self.weights[rows]

    def _logits(self, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
        return sums / np.sqrt(np.maximum(squares, 1e-9)) + self.bias


def _log_odds(logits: np.ndarray, label: int) -> np.ndarray:
    return logits[..., label] - logsumexp(np.delete(logits, label, -1), -1)


def _amount(mass: np.ndarray) -> np.ndarray:
    """Repeats of a chain count for less and less."""
    return np.sqrt(np.log1p(mass))


def _sum_by(index: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    return np.stack([np.bincount(index, column, size) for column in rows.T], 1)


def _phases(observation: Observation) -> int:
    """The beginning, the middle and the end, and more for a video of many clips."""
    return 3 + observation.clips // 4


_EVIDENCE: WeakKeyDictionary[Observation, Evidence] = WeakKeyDictionary()


def _evidence(observation: Observation) -> Evidence:
    if observation not in _EVIDENCE:
        views, occurrence, view = Views.of(observation.patterns)
        mass = _context(observation)[occurrence] ** 2
        total = _sum_by(view, mass, len(views))
        _EVIDENCE[observation] = Evidence(list(views), occurrence, view, mass, total)
    return _EVIDENCE[observation]


def _context(observation: Observation) -> np.ndarray:
    """The weight of each occurrence in each phase; phases overlap, so timing need not be exact."""
    rows = [
        (c.subject, c.object, c.onset, c.end + 1, len(c.states) == 1, _prior(observation, c))
        for c in observation.occurrences
    ]
    a, b, start, end, lasting, prior = np.array(rows).reshape(-1, 6).T[..., None]
    activity = IDLE + (1 - IDLE) * np.tanh(observation.travel)
    weight = prior * np.sqrt(activity[a.astype(int)] * activity[b.astype(int)])
    start, end = start / len(observation.frames), end / len(observation.frames)
    centres = np.linspace(0, 1, _phases(observation))
    outside = np.maximum(start - centres, centres - end).clip(0)
    distance = np.where(lasting, outside, np.abs((start + end) / 2 - centres))
    return weight * (1 - distance * (len(centres) - 1)).clip(0)


def _prior(observation: Observation, chain: Occurrence) -> float:
    if chain.subject != chain.object and (chain.subject, chain.object) not in observation.meeting:
        return REMOTE
    return TOPOLOGY if len(chain.states) > 1 and chain.calculus.topological else 1.0


def _design(evidence: Sequence[Evidence]) -> tuple[dict[Pattern, int], sparse.csr_array]:
    """The vocabulary, and a row of amounts for each video with a column per chain and phase."""
    vocabulary = {Pattern((ANY,), ("seen",), "sight"): 0}  # Never empty, whatever the videos show.
    phases = evidence[0].total.shape[1]
    rows = [[vocabulary.setdefault(view, len(vocabulary)) for view in e.views] for e in evidence]
    views = np.array([view for row in rows for view in row], np.int64)
    amounts = sparse.csr_array(
        (
            _amount(np.concatenate([e.total for e in evidence])).astype(np.float32).ravel(),
            (views[:, None] * phases + np.arange(phases)).ravel(),
            np.cumsum([0, *map(len, rows)]) * phases,
        ),
        shape=(len(evidence), len(vocabulary) * phases),
    )
    amounts.eliminate_zeros()
    return vocabulary, amounts


def _normalised(amounts: sparse.csr_array, relevance: np.ndarray) -> sparse.csr_array:
    saliency = amounts @ sparse.diags_array(relevance)
    lengths = np.sqrt(np.maximum(saliency.power(2).sum(1), 1e-9))
    return sparse.diags_array(1 / lengths) @ saliency


def _solve(
    amounts: sparse.csr_array, targets: np.ndarray, penalties: Sequence[float]
) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """The relevance of each column, and ridge regression's weights and bias for each penalty."""
    counts, mean = targets.sum(0), amounts.mean(0)
    between = ((amounts.T @ targets - np.outer(mean, counts)) ** 2 / counts.clip(1)).sum(1)
    spread = (amounts.power(2).sum(0) - len(targets) * mean**2).clip(0)
    # The share of a column's variance that the class explains; adding 1 mistrusts rare chains.
    relevance = ((between / (spread + 1)) ** 0.25).astype(np.float32)
    saliency = _normalised(amounts, relevance)
    return relevance, [
        ((saliency.T @ dual).astype(np.float32), dual.sum(0).astype(np.float32))
        for dual in _duals(saliency, targets, penalties)
    ]


def _duals(
    rows: sparse.csr_array, targets: np.ndarray, penalties: Sequence[float]
) -> list[np.ndarray]:
    """Solve (rows @ rows.T + 1 + penalty * I) @ dual = targets, where the 1 gives the bias.

    Block Lanczos never forms that matrix, whose size is the square of the number of videos, and
    its one basis serves every penalty.
    """
    basis = images = np.zeros((len(targets), 0))
    block = targets.astype(float)
    for _ in range(LANCZOS_STEPS):
        scale = np.linalg.norm(block)
        for _ in range(2):  # Once leaves rounding errors that grow with each step.
            block = block - basis @ (basis.T @ block)
        directions, lengths, _ = linalg.svd(block, full_matrices=False)
        directions = directions[:, lengths > 1e-6 * scale]
        if not directions.size:
            break
        block = rows @ (rows.T @ directions.astype(np.float32)) + directions.sum(0)
        basis, images = np.hstack([basis, directions]), np.hstack([images, block])
    values, vectors = linalg.eigh(basis.T @ images)
    projected = vectors.T @ (basis.T @ targets)
    return [basis @ (vectors @ (projected / (values + p)[:, None])) for p in penalties]
