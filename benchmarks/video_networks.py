"""Train video networks on drawn clips, then explain and audit them as a user would.

A ball rolls left or right past a box. In the reference clips it goes left by night and right by
day, so the answers alone cannot tell a network that reads the motion from one that reads the sky.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import torch
import transformers
from PIL import Image, ImageDraw
from torchvision.models.video import R3D_18_Weights, r3d_18

from hybrid.formats.videos import write_video_folder
from hybrid.tracks import Track, Video

CLASSES = ("going_left", "going_right")
FRAMES = np.arange(1, 25)
SHOWN = np.linspace(0, len(FRAMES) - 1, 4).round().astype(int)
random = np.random.default_rng(0)


def drawn(name: str, right: bool, day: bool) -> tuple[Video, np.ndarray]:
    middle, y, shelf = random.uniform([22, 28, 10], [30, 42, 40])
    x = middle + random.uniform(12, 18) * np.linspace(-1, 1, len(FRAMES)) * (2 * right - 1)
    ball = Track("ball", "ball", FRAMES, np.stack([x, 0 * x + y, x + 12, 0 * x + y + 12], 1))
    box = Track("box", "box", FRAMES, np.tile([shelf, 10, shelf + 12, 20], (len(FRAMES), 1)))
    sky, images = tuple(random.integers(30, 60, 3) + 70 * day), []
    for row in range(len(FRAMES)):
        image = Image.new("RGB", (64, 64), sky)
        ImageDraw.Draw(image).ellipse(ball.boxes[row].tolist(), (255, 220, 60))
        ImageDraw.Draw(image).rectangle(box.boxes[row].tolist(), (40, 90, 220))
        images.append(np.asarray(image))
    return Video(name, (ball, box), CLASSES[right]), np.stack(images)


def write_clips(folder: Path, count: int) -> None:
    clips = [drawn(f"clip{n}", n % 2 == 1, n % 2 == 1) for n in range(count)]
    write_video_folder(folder, [video for video, _ in clips])
    for video, images in clips:
        with av.open(folder / f"{video.id}.mp4", "w") as file:
            stream = file.add_stream("libx264", Fraction(12), width=64, height=64)
            for image in images:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
            file.mux(stream.encode())


def examples(count: int, reads: str) -> tuple[list[np.ndarray], torch.Tensor]:
    """Clips in which only the motion tells the class, or only the sky."""
    labels, others = random.random((2, count)) < 0.5
    pairs = (
        zip(labels, others, strict=True) if reads == "motion" else zip(others, labels, strict=True)
    )
    return [drawn("", bool(r), bool(d))[1][SHOWN] for r, d in pairs], torch.tensor(labels).long()


def train(
    logits: Callable[[torch.Tensor], torch.Tensor],
    weights: Iterable[torch.Tensor],
    inputs: torch.Tensor,
    labels: torch.Tensor,
) -> None:
    optimiser, known = torch.optim.Adam(weights, 2e-3), len(labels) * 3 // 4
    for _ in range(400):
        batch = torch.randint(known, (32,))
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits(inputs[batch]), labels[batch]).backward()
        optimiser.step()
    right = logits(inputs[known:]).argmax(1) == labels[known:]
    print(f"{right.float().mean():.0%} right on {len(right)} unseen clips", flush=True)


def videomae(folder: Path, reads: str) -> list[str]:
    size = {"hidden_size": 32, "intermediate_size": 64, "image_size": 32, "patch_size": 16}
    depth = {"num_hidden_layers": 2, "num_attention_heads": 2, "num_frames": len(SHOWN)}
    config = transformers.VideoMAEConfig(id2label=dict(enumerate(CLASSES)), **size, **depth)
    network = transformers.VideoMAEForVideoClassification(config)
    prepare = transformers.VideoMAEImageProcessor(size=32, crop_size=32)
    clips, labels = examples(800, reads)
    inputs = prepare([list(clip) for clip in clips], return_tensors="pt").pixel_values
    train(lambda batch: network(batch).logits, network.parameters(), inputs, labels)
    for part in network, prepare:
        part.save_pretrained(folder)
    return ["--model", f"hf:{folder}"]


def resnet(path: Path, reads: str) -> list[str]:
    """Only the last layer is trained, on the random features of the others."""
    network, prepare = r3d_18(num_classes=2), R3D_18_Weights.DEFAULT.transforms()
    clips, labels = examples(64, reads)
    inputs = prepare(torch.tensor(np.stack(clips)).permute(0, 1, 4, 2, 3))
    head, network.fc = network.fc, torch.nn.Identity()
    with torch.no_grad():
        torch.optim.swa_utils.update_bn([inputs[:8]], network)
        features = torch.cat([network.eval()(batch) for batch in inputs.split(8)])
    train(head, head.parameters(), features, labels)
    network.fc = head
    torch.save(network.state_dict(), path)
    options = "--arch", "r3d_18", "--classes", ",".join(CLASSES), "--frames", str(len(SHOWN))
    return ["--model", str(path), *options]


NETWORKS = {
    "videomae-motion": (videomae, "motion"),
    "videomae-sky": (videomae, "sky"),
    "r3d-sky.pt": (resnet, "sky"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the clips and the networks")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS)
    options = parser.parse_args()
    write_clips(clips := options.out / "clips", 36)
    for name in options.networks:
        torch.manual_seed(0)
        print(f"== {name}", flush=True)
        make, reads = NETWORKS[name]
        model = make(options.out / name, reads)
        subprocess.run(
            [sys.executable, "-m", "hybrid", "video", "audit", clips, *model], check=True
        )


if __name__ == "__main__":
    main()
