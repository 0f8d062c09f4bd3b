"""From the features of some photographs to their words."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from hybrid.perception.detectors.base import Word
from hybrid.perception.discovery import naming
from hybrid.perception.discovery.clustering import cluster
from hybrid.perception.discovery.codebook import Codebook, gains
from hybrid.perception.discovery.features import GRID, Floats
from hybrid.perception.discovery.outlines import outline
from hybrid.perception.discovery.roles import PLACES, subjects
from hybrid.perception.discovery.sheets import sheet
from hybrid.perception.discovery.words import Group, Words
from hybrid.progress import track

VIEWS = 5
"""Each cluster is named from at least this many photographs."""
MOST_VIEWED = 72
EXAMPLES = 12
FAINT = 0.15

Opener = Callable[[int], Image.Image]


def fit(
    features: Floats, image: Opener, labels: Sequence[str], lexicon: naming.Lexicon, seed: int
) -> Words:
    """The words of photographs with these features and classes. `image` opens one by number."""
    rng = np.random.default_rng(seed)
    weights, biases = cluster(features, np.unique(labels, return_inverse=True)[1], rng)
    scores = features @ weights + biases
    seen = _look(scores, image)
    beliefs = lexicon.beliefs(naming.embeddings(seen))
    names = [lexicon.name(belief) for belief in beliefs]
    terms = list(dict.fromkeys(names))
    members = [[k for k, name in enumerate(names) if name == term] for term in terms]
    order = np.concatenate(members)
    starts = np.cumsum([0, *map(len, members[:-1])])
    book = Codebook(weights[:, order], biases[order], starts, np.ones(len(terms), np.float32))
    gained = np.stack([gains(s) for s in book.scores(features)])
    costs = [FAINT * np.average(g, weights=g + 1e-9) + 1 for g in gained.T]
    book = Codebook(book.weights, book.biases, starts, np.float32(costs))
    readings = [book.read(f) for f in features]
    areas = np.zeros_like(gained)
    for row, (present, shares) in zip(areas, readings, strict=True):
        row[present] = shares.mean(0)
    subject = subjects(terms, areas, labels, lexicon.classes)
    marks = np.array([bool(term and term.category == "mark") for term in terms])
    groups = []
    for g, name in enumerate(naming.numbered([term and term.name for term in terms])):
        term = terms[g]
        having = np.flatnonzero(areas[:, g])
        examples = []
        for i in rng.permutation(having)[:EXAMPLES]:
            present, shares = readings[i]
            examples.append((image(i), present[outline(image(i), shares, marks[present])] == g))
        word = Word(name, not subject[g], bool(term and term.mass))
        countable = bool(term and not term.mass and term.category not in (*PLACES, "plant", "mark"))
        picture = sheet(examples) if examples else b""
        groups.append(Group(name, word, countable, bool(marks[g]), tuple(having.tolist()), picture))
    return Words(book, tuple(groups), len(features))


def _look(scores: Floats, image: Opener) -> Floats:
    """What the image-text model sees in each cluster, in a few photographs that show them all."""
    best = scores.argmax(-1)
    masks = best[:, None] == np.arange(scores.shape[-1])[:, None]
    gained = np.stack([gains(s) for s in scores])
    clear = np.minimum(gained / (np.sort(gained, 0)[-min(2 * VIEWS, len(gained))] + 1e-6), 1) ** 2
    chosen: list[int] = []
    while len(chosen) < MOST_VIEWED:
        worth = clear @ np.maximum(VIEWS - clear[chosen].sum(0), 0)
        worth[chosen] = 0
        if worth.max() < 0.5:
            break
        chosen.append(int(worth.argmax()))
    total = sum(
        clear[i, :, None] * naming.summaries(image(i), masks[i].reshape(-1, GRID, GRID))
        for i in track(chosen, "Naming regions")
    )
    return np.float32(total / (clear[chosen].sum(0)[:, None] + 1e-9))
