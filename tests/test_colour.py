import numpy as np
import pytest
from PIL import Image

from hybrid.perception.colour import COLOURS, name_colours
from hybrid.perception.drawing import PALETTE, Picture, Shape, draw
from hybrid.perception.masks import part_mask
from hybrid.scene import Part

SHADES = {
    "red": "red darkred maroon crimson firebrick tomato orangered #ad2323",
    "orange": "orange darkorange #ff7f0e #ff9233",
    "yellow": "yellow gold khaki #cccc00 #ffee33 #ffffb0",
    "green": "green lime darkgreen palegreen seagreen olive yellowgreen springgreen",
    "cyan": "cyan teal turquoise paleturquoise #00cccc",
    "blue": "blue navy royalblue skyblue lightblue steelblue midnightblue #1b62a4 #ccccff",
    "purple": "purple indigo violet magenta darkviolet plum rebeccapurple",
    "pink": "pink hotpink deeppink lightpink",
    "brown": "saddlebrown sienna tan #8c564b #654321",
    "black": "black #202428",
    "grey": "grey dimgrey silver lightgrey slategrey",
    "white": "white ivory whitesmoke",
}


def named(image, box=(0, 0, 8, 8)):
    return name_colours(image, [Part("a", "thing", box=box)])[0].colour


@pytest.mark.parametrize("word", COLOURS)
def test_pure_dark_and_pale_shades(word):
    shades = [*SHADES[word].split(), PALETTE[word]]
    names = {shade: named(Image.new("RGB", (8, 8), shade)) for shade in shades}
    assert names == dict.fromkeys(shades, word)


def test_the_mask_decides_and_not_the_box():
    shapes = (
        Shape("square", (200, 0, 0), (2, 2, 30, 30)),
        Shape("circle", (0, 0, 200), (8, 8, 24, 24)),
    )
    image, parts = draw(Picture(shapes, size=(32, 32), smoothing=Image.Resampling.LANCZOS))
    assert [part.colour for part in name_colours(image, parts)] == ["red", "blue"]
    assert named(image, parts[0].box) == "blue"


def test_a_shaded_white_thing_is_white():
    shading = np.tile(np.linspace(150, 235, 90, dtype=np.uint8), (9, 1))
    assert named(Image.fromarray(shading), (0, 0, 90, 9)) == "white"
    assert named(Image.fromarray(shading // 2), (0, 0, 90, 9)) == "grey"


def test_given_colours_stay_and_parts_without_pixels_get_none():
    parts = [
        Part("a", "x", "mauve", (0, 0, 4, 4)),
        Part("b", "x"),
        Part("c", "x", box=(-9, 0, -2, 4)),
    ]
    image = Image.new("RGB", (8, 8), "red")
    assert [part.colour for part in name_colours(image, parts)] == ["mauve", None, None]
    assert [part_mask(part, image.size).sum() for part in parts] == [16, 0, 0]
