"""One run of the editor: it is there at once, and jobs bring it the model, the audit and more."""

import base64
import binascii
import hashlib
import re
import secrets
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.explain.explainer import Explainer
from hybrid.files import StrPath, write_bytes
from hybrid.formats.images import open_image
from hybrid.logic.vocabulary import names_used
from hybrid.notes import kept_notes
from hybrid.perception.discovery import Words, load_words, save_words
from hybrid.progress import progress
from hybrid.web import rewording
from hybrid.web.drafts import Drafts, Version
from hybrid.web.gallery import Item
from hybrid.web.jobs import Job, Jobs, model_turn
from hybrid.web.saving import Shelf, answers
from hybrid.web.weighing import Weight, weights
from hybrid.web.workshop import GENERAL, Workshop

OPEN, AUDIT, WEIGH, WORDS, SAVE = "open", "audit", "weigh", "words", "save"


class Session:
    """`fit` makes the explainer, when `jobs.work()` gets to it. The rest is as for `Workshop`."""

    def __init__(
        self,
        fit: Callable[[], Explainer],
        out: StrPath,
        images: Sequence[StrPath] = (),
        new_words: Sequence[str] = (),
        labels: StrPath | None = None,
    ) -> None:
        self._fit, self.out, self.images = fit, Path(out), list(images)
        self.new_words, self.labels = new_words, labels
        self.drafts, self.jobs = Drafts(self.out), Jobs()
        self.run = secrets.token_hex(4)
        """In the address of each image, as an index may mean another image after a restart."""
        self.shelf: Shelf | None = None
        """With its workshop; None until the images have been read."""
        self.notes: list[str] = []
        self.weights: Mapping[tuple[str, str], Weight] | None = None
        self._words_folder = self.out / rewording.FOLDER
        self._dropped = tempfile.TemporaryDirectory(prefix="hybrid-dropped-")
        self._adopting = threading.Lock()

    @property
    def workshop(self) -> Workshop:
        """It is replaced when the words change."""
        assert self.shelf
        return self.shelf.workshop

    def close(self) -> None:
        """Stop all work, and forget the photographs that were dropped in."""
        self.jobs.close()
        self._dropped.cleanup()

    def open(self) -> Job:
        """Load the model and find what is in the images. The audit follows."""

        def work() -> str:
            with kept_notes() as notes:
                with progress("Loading the model"):
                    explainer = self._fit()
                if words := explainer.scene_source.discovered:
                    self._words_folder = rewording.folder_for(words, self.out)
                    if self._words_folder.is_dir():
                        explainer = self._seeing(explainer, load_words(self._words_folder))
                shelf = self._shelf(explainer)
            self.notes = notes
            self.audit()
            self.shelf = shelf
            return "/"

        return self.jobs.start(OPEN, "Opening the model and its images", work)

    def audit(self) -> Job:
        """Learn by experiment what the model does."""

        def work() -> str:
            workshop = self.workshop
            if not workshop.explainer.model.multilabel:
                workshop.explainer.reasoner().prepare()
            workshop.studied = True
            workshop.audit = workshop.explainer.audit()
            return "/"

        return self.jobs.start(AUDIT, "Auditing the model", work)

    def weigh(self) -> Job:
        """Measure how much each class depends on each word."""

        def work() -> str:
            if self.weights is None:
                self.weights = weights(self.workshop.explainer.model, self.workshop.stock)
            return "/words"

        return self.jobs.start(WEIGH, "Measuring what each word does", work)

    def reword(self, choices: Mapping[str, rewording.Choice | None]) -> Job:
        """Change the words, and look at the images again. Until that is done, nothing changes."""
        if not (words := self.workshop.explainer.scene_source.discovered) or self.words_fixed:
            raise HybridError(self.words_fixed)
        wanted = rewording.chosen(words, choices)

        def work() -> str:
            old = self.workshop
            shelf = self._shelf(self._seeing(old.explainer, wanted))
            names = rewording.renames(old.explainer.scene_source.discovered or words, wanted)
            known = old.vocabulary, shelf.workshop.vocabulary, old.explainer.style
            save_words(wanted, self._words_folder)
            self.drafts.rewrite(lambda text: rewording.followed(text, names, *known))
            self.audit()
            self.shelf, self.weights = shelf, None
            return "/words"

        self.jobs.cancel(*self.jobs.active(AUDIT, WEIGH))
        return self.jobs.start(WORDS, "Applying your words", work, wanted.groups)

    @property
    def words_fixed(self) -> str | None:
        """Why the words cannot be changed, if they cannot."""
        if not self.workshop.explainer.scene_source.discovered:
            return "These words come from your detector or annotations, so change them there."
        if any(kind == "type" for kind, _ in names_used(self.workshop.earlier)):
            return (
                "This model's rules are written in these words. To change them, open the original."
            )
        return None

    def save(self, revision: int | None, fine_tune: bool = False) -> Job:
        """Make the draft a model, if it is still the `revision` that was reviewed."""
        shelf = self.shelf
        assert shelf
        outcome = shelf.workshop.outcome()
        if revision not in (None, outcome.draft.revision):
            raise HybridError("The rules have changed in another tab. Reload, and look again.")
        order = shelf.order(outcome, fine_tune)
        title = "Repairing the model" if outcome.rules.ignored else "Saving the corrected model"
        self.jobs.cancel(*self.jobs.active(WEIGH))
        return self.jobs.start(
            SAVE, title, lambda: f"/saved/{shelf.save(outcome, fine_tune)}", order
        )

    def repair(self, sentence: str) -> Job:
        """Add a sentence to the draft, unless it is there, and make that a model."""
        with self._adopting:
            outcome = self.workshop.outcome()
            if not answers(self.workshop, outcome, sentence):
                old = outcome.draft.sheet(GENERAL)
                text = f"{old.text.rstrip()}\n{sentence}".lstrip()
                self.drafts.write(
                    GENERAL, Version(text, old.current.revision, secrets.token_hex()), ""
                )
        return self.save(None)

    @property
    def dropping_refused(self) -> str | None:
        """Why a new photograph cannot be shown to this model, if it cannot."""
        explainer = self.workshop.explainer
        if explainer.scene_source.annotated:
            return "The objects come from annotations, and a new photograph has none."
        return None if explainer.model.sees_pixels else "Stored answers do not cover a new image."

    def drop(self, name: str, content: str) -> Item:
        """Take in a photograph, in base 64, until the server stops."""
        if refusal := self.dropping_refused:
            raise HybridError(refusal)
        name = re.sub(r"[^\w. -]", "_", name)[-60:].lstrip(". ") or "photograph"
        try:
            data = base64.b64decode(content, validate=True)
        except (binascii.Error, ValueError) as error:
            raise HybridError(f"{name}: this did not arrive whole.") from error
        open_image(name, data)
        path = Path(self._dropped.name, hashlib.sha256(data).hexdigest()[:16], name)
        write_bytes(path, [data])
        with model_turn:
            (item,) = self.workshop.add([path])
            self.images.append(path)
        return item

    def is_dropped(self, item: Item) -> bool:
        """Whether its file will go when the server stops."""
        return item.path.is_relative_to(self._dropped.name)

    def _seeing(self, explainer: Explainer, words: Words) -> Explainer:
        detector = words.detector(str(self._words_folder.resolve()))
        present = [path for path in explainer.reference.paths if path.is_file()]
        return explainer.seeing(detector).fit(present, lazy=True)

    def _shelf(self, explainer: Explainer) -> Shelf:
        workshop = Workshop(explainer, self.out, self.images, self.new_words, self.labels)
        workshop.stock.outlined  # noqa: B018  Or the first what-if would wait for it.
        return Shelf(workshop)
