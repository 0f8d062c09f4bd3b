"""What the categories of the word list mean for regions. Its sections are named after these."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Category:
    """How the words of one section behave."""

    countable: bool = False
    """Whether separate pieces are separate objects, as dogs are and patches of sky are not."""
    blends: bool = False
    """Whether touching pieces are one region: half of an insect is no ant if the rest is a bee."""
    parts: tuple[str, ...] = ()
    """The categories that its parts have."""
    kin: tuple[str, ...] = ()
    """The categories that a true region of it is often taken for."""
    broad: str = ""
    """The name that fits any of its regions."""
    whole: str = ""
    """A name from another category that its regions may take, as they make up that thing."""
    setting: tuple[str, ...] = ()
    """For a kind of place, the categories that such a place consists of."""


_COUNTRY = (
    *("plant", "greenery", "sky", "water", "land", "ground", "nature", "building", "road"),
    *("town", "material", "backdrop", "unnamed"),
)
_TOWN = (*_COUNTRY, "vehicle", "component", "person", "clothing")
_ROOM = ("indoors", "building", "object", "material", "backdrop", "unnamed")

CATEGORIES = {
    "animal": Category(countable=True, blends=True, broad="animal", parts=("body",)),
    "person": Category(countable=True, blends=True, broad="person", parts=("body", "clothing")),
    "vehicle": Category(countable=True, blends=True, broad="vehicle", parts=("component",)),
    "food": Category(countable=True, blends=True),
    "body": Category(countable=True, parts=("body", "person")),
    "object": Category(countable=True, parts=("component",)),
    "clothing": Category(countable=True, parts=("component",)),
    "component": Category(countable=True, parts=("component",)),
    "shape": Category(countable=True),
    "plant": Category(countable=True),
    "greenery": Category(blends=True, broad="greenery", kin=("plant",), setting=_COUNTRY),
    "sky": Category(blends=True, broad="sky", parts=("backdrop",), setting=_COUNTRY),
    "water": Category(blends=True, broad="water", setting=_COUNTRY),
    "land": Category(blends=True, broad="land", kin=("ground",), setting=_COUNTRY),
    "ground": Category(blends=True, broad="ground", kin=("land", "road"), setting=_COUNTRY),
    "nature": Category(setting=_COUNTRY),
    "building": Category(
        blends=True, broad="building", kin=("road",), whole="street", setting=_TOWN
    ),
    "road": Category(blends=True, broad="road", kin=("building",), setting=_TOWN),
    "town": Category(setting=_TOWN),
    "indoors": Category(setting=_ROOM),
    "material": Category(setting=("material", "unnamed")),
    "unnamed": Category(setting=("material", "unnamed")),
    "backdrop": Category(blends=True, broad="blank area"),
    "mark": Category(),
}
"""Things come first, and of two in one photograph, the photograph is usually of the earlier."""
