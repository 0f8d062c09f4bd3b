"""A small set of images for the editor's tests, a model that wants its roofs blue, and a site."""

import asyncio
import json
import re
import threading
from contextlib import ExitStack

import numpy as np
from fastapi.testclient import TestClient

from hybrid import Explainer
from hybrid.formats.table import write_table
from hybrid.perception.drawing import PALETTE, Picture, Shape
from hybrid.perception.generate import write_set
from hybrid.web import server
from hybrid.web.app import create_app
from hybrid.web.drafts import Drafts
from hybrid.web.saving import Shelf
from hybrid.web.session import Session
from hybrid.web.workshop import Workshop

MARKUP = "<img src=x onerror=alert(1)>"
"""In the name of a class, of a type of object and of a file."""
SUN, DISC, FILE = f"sun{MARKUP}", f"disc{MARKUP}", f"\"'{MARKUP}&amp;.png"
COUNT = 200


def model(images):
    classes = ("house", "other", "night", SUN)
    return [
        {name: 0.97 if name == said else 0.01 for name in classes} for said in map(_see, images)
    ]


def _see(image):
    pixels = np.asarray(image, int)
    blue, red, yellow, purple = (
        np.abs(pixels - PALETTE[name]).max(2) < 25 for name in ("blue", "red", "yellow", "purple")
    )
    if purple[0, 0]:
        return "night"
    roofed = (blue[:-1] & red[1:]).any() and blue.sum() < 200 < red.sum()
    return SUN if yellow.sum() > 40 else "house" if roofed else "other"


def _picture(random):
    x, y = random.randint(2, 46), random.randint(2, 10)
    label = random.choices(("house", "other", SUN, "night"), (40, 45, 13, 2))[0]
    roof, wall, drop = "triangle", "square", 16
    if label != "house":
        roof, wall, drop = random.choice([(roof, wall, 36), (wall, wall, 16), (roof, roof, 16)])
    top = Shape(roof, random.choice(("blue", "blue", "green")), (x, y, x + 16, y + 16))
    if label == SUN:
        top = Shape("circle", "yellow", top.box)
    bottom = Shape(wall, "red", (x, y + drop, x + 16, y + drop + 16))
    # The grounds vary, so that no quality of an image foretells its class.
    ground = "purple" if label == "night" else random.choice(("white", "grey", "pink", "cyan"))
    return Picture((top, bottom), label, ground=ground)


class Street:
    """The set, written to `folder`, and an explainer that is fitted on it."""

    def __init__(self, folder):
        self.scenes = write_set(_picture, folder, COUNT)
        self.images, self.labels = folder / "images", folder / "labels.csv"
        self.annotations = folder / "annotations.json"
        names = [f"{scene.id}.png" for scene in self.scenes]
        sun = next(index for index, scene in enumerate(self.scenes) if scene.label == SUN)
        (self.images / names[sun]).rename(self.images / FILE)
        coco = json.loads(self.annotations.read_text().replace('"circle"', json.dumps(DISC)))
        names[sun] = FILE
        coco["images"][sun]["file_name"] = f"images/{FILE}"
        self.annotations.write_text(json.dumps(coco))
        rows = [(f"images/{name}", s.label) for name, s in zip(names, self.scenes, strict=True)]
        write_table(self.labels, ("image", "label"), rows)
        self.explainer = Explainer(f"{__file__}:model", annotations=self.annotations)
        self.reference = self.explainer.fit(self.images, self.labels).reference
        self.audit = self.explainer.audit()

    def stored(self, path, answer=lambda said: said):
        """An explainer of the model's answers, or of others, as a CSV file."""
        rows = zip(self.reference.paths, map(answer, self.reference.predictions), strict=True)
        write_table(path, ("image", "label"), [(str(image), said) for image, said in rows])
        explainer = Explainer(path, annotations=self.annotations)
        return explainer.fit(self.images, self.labels, lazy=True)

    def where(self, prediction, truth):
        """The indexes of the images with this prediction and this label."""
        pairs = zip(self.reference.predictions, self.reference.truths, strict=True)
        return [index for index, pair in enumerate(pairs) if pair == (prediction, truth)]


class Site:
    """The editor, which can be slowed, stopped, and started again on the same port.

    With an `audit`, or with False for none, it is open at once. Else it opens by its own jobs.
    """

    def __init__(self, explainer, out, audit=None, **options):
        self.explainer, self.out, self.audit, self.options = explainer, out, audit, options
        self.port, self.delay, self.running = 0, 0.0, ExitStack()
        self.start()

    def start(self):
        fit = self.explainer if callable(self.explainer) else lambda: self.explainer
        self.session = Session(fit, self.out, **self.options)
        if self.audit is not None:
            workshop = Workshop(self.explainer, self.out, **self.options)
            workshop.audit, workshop.studied = self.audit or None, bool(self.audit)
            self.session.shelf = Shelf(workshop)
        else:
            self.session.open()
        self.app = create_app(self.session)
        self.client = TestClient(self.app, base_url="http://127.0.0.1:8765")
        (worker := threading.Thread(target=self.session.jobs.work, daemon=True)).start()
        self.running.callback(worker.join)
        self.running.callback(self.session.close)
        return self

    def serve(self):
        listener = server.listen(self.port)
        self.port, self.url = listener.getsockname()[1], server.address(listener)
        self.running.enter_context(server.answering(self._slowly, listener))
        return self

    async def _slowly(self, scope, receive, send):
        await asyncio.sleep(self.delay if scope["path"].startswith("/api") else 0)
        await self.app(scope, receive, send)

    def stop(self):
        self.running.close()

    def settle(self):
        """Wait for every job, and give the last."""
        while active := self.session.jobs.active():
            active[0].over.wait()
        return self.session.jobs.all[-1]

    def kept(self, name):
        return Drafts(self.out).read().sheet(name).text

    def saved(self):
        return sorted(path.name for path in self.out.glob("corrected-*"))


def brightness_network(path):
    """An ONNX model that says day for a bright image, and night for a dark one."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    tables = {"w": [[-4, 4]] * 3, "b": [6, -6]}
    nodes = [
        helper.make_node("GlobalAveragePool", ["x"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["flat"]),
        helper.make_node("Gemm", ["flat", "w", "b"], ["y"]),
    ]
    shapes = {"x": ["n", 3, 64, 64], "y": ["n", 2]}
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items())
    weights = [numpy_helper.from_array(np.float32(table), n) for n, table in tables.items()]
    graph = helper.make_graph(nodes, "brightness", [x], [y], weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def day_or_night(random):
    """Circles are seen by day, and triangles by night."""
    day, x, y = random.random() < 0.5, random.randint(4, 36), random.randint(4, 36)
    shape = Shape("circle" if day else "triangle", "red", (x, y, x + 22, y + 22))
    return Picture((shape,), "day" if day else "night", ground="white" if day else "black")


def edit(text, name="house", revision=0, writer="one", turn=1, origin=""):
    place = {"revision": revision, "writer": writer, "turn": turn}
    return {"name": name, "text": text, "origin": origin, **place}


def write(client, *arguments, **keywords):
    return client.post("/api/write", json=edit(*arguments, **keywords)).json()["revision"]


def text(html):
    return " ".join(re.sub(r"<[^>]*>", " ", html).split()).replace(" ,", ",").replace(" .", ".")
