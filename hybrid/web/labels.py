"""The labels that a person gives in the editor, kept as a file that --labels reads."""

from pathlib import Path

from hybrid.formats.labels import named_paths, write_labels
from hybrid.formats.table import read_table
from hybrid.web.drafts import Drafts
from hybrid.web.gallery import key_of

FILE = "your-labels.csv"
"""Not labels.csv, which may be the user's own if --out is the folder of their data."""


class LabelFile:
    """Each label is on disk before it is acknowledged. Rows about other images are kept."""

    def __init__(self, drafts: Drafts) -> None:
        self._drafts, self.path = drafts, drafts.folder / FILE

    def _rows(self) -> dict[str, tuple[Path, str]]:
        if not self.path.exists():
            return {}
        table = read_table(self.path, ("image", "label"))
        rows = zip(named_paths(table), table.columns["label"], strict=True)
        return {key_of(image): (image, label) for image, label in rows if label}

    def read(self) -> dict[str, str]:
        """The label for each image's key."""
        return {key: label for key, (_, label) in self._rows().items()}

    def write(self, image: Path, label: str | None) -> None:
        """Give an image a label, or take it back."""
        with self._drafts.locked("labels"):
            rows = self._rows() | {key_of(image): (image, label or "")}
            if kept := [row for row in rows.values() if row[1]]:
                write_labels(self.path, kept)
            else:
                self.path.unlink(missing_ok=True)
