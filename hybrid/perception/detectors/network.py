"""Our two Mask R-CNNs, put together from Detectron2's parts with no configuration file."""

from dataclasses import dataclass

import torch
import torchvision
from detectron2.layers import ShapeSpec
from detectron2.modeling import FPN, Backbone, GeneralizedRCNN, StandardROIHeads
from detectron2.modeling.anchor_generator import DefaultAnchorGenerator
from detectron2.modeling.backbone.fpn import LastLevelMaxPool
from detectron2.modeling.box_regression import Box2BoxTransform
from detectron2.modeling.matcher import Matcher
from detectron2.modeling.poolers import ROIPooler
from detectron2.modeling.proposal_generator.rpn import RPN, StandardRPNHead
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.modeling.roi_heads.box_head import FastRCNNConvFCHead
from detectron2.modeling.roi_heads.mask_head import MaskRCNNConvUpsampleHead
from torch import Tensor, nn
from torch.nn import functional

from hybrid.perception.device import best_device


class Octaves(Backbone):
    """One small network, run on the image at each halving of its size.

    What it learns of small shapes in small images thus holds for large shapes in large ones.
    The input is the difference from the ground's colour, so padding looks like more ground.
    """

    def __init__(self, width: int = 32, levels: int = 7) -> None:
        super().__init__()
        self._out_features = [f"p{level + 1}" for level in range(levels)]
        self._out_feature_channels = dict.fromkeys(self._out_features, width)
        self._out_feature_strides = {name: 2 << i for i, name in enumerate(self._out_features)}
        wide = 3 * width // 2
        self.fine = nn.Sequential(_conv(6, width, 4, 2), _conv(width, width))
        self.coarse = nn.Sequential(_conv(width, wide, 4, 2), _conv(wide, wide))
        self.context = nn.Sequential(_conv(wide, wide, dilation=2), _conv(wide, wide))
        self.spread = nn.ConvTranspose2d(wide, width, 2, 2)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        features: dict[str, Tensor] = {}
        for name in self._out_features:
            if features and max(image.shape[2:]) <= 8:  # All that fits is a finer level's to find.
                features[name] = torch.zeros_like(features["p1"][:, :, :1, :1])
                continue
            image = functional.pad(image, (0, -image.shape[3] % 4, 0, -image.shape[2] % 4))
            fine = self.fine(_with_contrast(image))
            coarse = self.coarse(fine)
            features[name] = (fine + self.spread(coarse + self.context(coarse))).relu()
            image = functional.avg_pool2d(image, 2)
        return features


def _conv(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, dilation, dilation)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.ReLU(inplace=True))


def _with_contrast(image: Tensor) -> Tensor:
    """The colours, and how much each pixel differs from the ground, the left and the top."""
    padded = functional.pad(image, (1, 0, 1, 0))
    steps = (image, image - padded[:, :, 1:, :-1], image - padded[:, :, :-1, 1:])
    contrast = torch.stack([step.square().sum(1) for step in steps], 1).sqrt()
    channels = torch.cat([image / 4, 2 * contrast / (contrast + 0.5)], 1)
    return channels.contiguous(memory_format=torch.channels_last)


class ResNet18(Backbone):
    """torchvision's ResNet-18, with its statistics and first layers frozen for small batches."""

    def __init__(self) -> None:
        super().__init__()
        self._out_features = ["layer2", "layer3", "layer4"]
        self._out_feature_channels = {"layer2": 128, "layer3": 256, "layer4": 512}
        self._out_feature_strides = {"layer2": 8, "layer3": 16, "layer4": 32}
        self.net = torchvision.models.resnet18(norm_layer=torchvision.ops.FrozenBatchNorm2d)
        del self.net.fc
        self.net.conv1.requires_grad_(False)
        self.net.layer1.requires_grad_(False)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        net = self.net
        x = net.conv1(image.contiguous(memory_format=torch.channels_last))
        x = net.layer1(net.maxpool(net.relu(net.bn1(x))))
        features = {}
        for name in self._out_features:
            x = features[name] = getattr(net, name)(x)
        return features


@dataclass(frozen=True, slots=True)
class Design:
    """What differs between our networks, the backbone aside."""

    anchors: tuple[float, ...]
    """Sizes, in strides of the level."""
    ratios: tuple[float, ...]
    anchor_overlap: float
    """The IoU from which an anchor counts as an object."""
    first_level_below: int
    """Boxes under this size are pooled from the finest level."""
    proposals: int
    hidden: int
    mask_width: int
    mean: tuple[float, float, float]
    spread: tuple[float, float, float]


DESIGNS = {
    "flat": Design((2.5, 4, 6), (1,), 0.45, 16, 48, 128, 16, (0, 0, 0), (128, 128, 128)),
    "resnet18": Design(
        (2.5, 4), (0.4, 1, 2.5), 0.55, 96, 128, 512, 48, (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
    ),
}


def detection_device() -> torch.device:
    """The best device that Detectron2 supports, which Apple's GPU is not."""
    device = best_device()
    return torch.device("cpu") if device.type == "mps" else device


def build_network(architecture: str, classes: int, masks: bool) -> GeneralizedRCNN:
    """An untrained network that takes RGB."""
    design = DESIGNS[architecture]
    if architecture == "flat":
        backbone = Octaves()
    else:
        resnet = ResNet18()
        backbone = FPN(resnet, list(resnet.output_shape()), 96, top_block=LastLevelMaxPool())
    levels = backbone.output_shape()
    return GeneralizedRCNN(
        backbone=backbone,
        proposal_generator=_proposer(design, levels),
        roi_heads=_heads(design, levels, classes, masks),
        pixel_mean=design.mean,
        pixel_std=design.spread,
    )


def _proposer(design: Design, levels: dict[str, ShapeSpec]) -> RPN:
    strides = [level.stride for level in levels.values()]
    return RPN(
        in_features=list(levels),
        head=StandardRPNHead(
            in_channels=next(iter(levels.values())).channels,
            num_anchors=len(design.anchors) * len(design.ratios),
        ),
        anchor_generator=DefaultAnchorGenerator(
            sizes=[[size * stride for size in design.anchors] for stride in strides],
            aspect_ratios=[design.ratios],
            strides=strides,
        ),
        anchor_matcher=Matcher([0.3, design.anchor_overlap], [0, -1, 1], True),
        box2box_transform=Box2BoxTransform((1, 1, 1, 1)),
        batch_size_per_image=256,
        positive_fraction=0.5,
        pre_nms_topk=(3 * design.proposals, 1000),
        post_nms_topk=(design.proposals, 1000),
        nms_thresh=0.7,
        loss_weight=2.0,
    )


def _heads(
    design: Design, levels: dict[str, ShapeSpec], classes: int, masks: bool
) -> StandardROIHeads:
    finest = next(iter(levels.values()))

    def pooler(cells: int, samples: int) -> ROIPooler:
        scales = [1 / level.stride for level in levels.values()]
        second_level = finest.stride.bit_length()
        return ROIPooler(
            cells, scales, samples, "ROIAlignV2", design.first_level_below, second_level
        )

    def pooled(cells: int) -> ShapeSpec:
        return ShapeSpec(channels=finest.channels, height=cells, width=cells)

    mask_parts = {
        "mask_in_features": list(levels),
        "mask_pooler": pooler(10, 1),
        "mask_head": MaskRCNNConvUpsampleHead(
            pooled(10), num_classes=1, conv_dims=[design.mask_width] * 3
        ),
    }
    return StandardROIHeads(
        num_classes=classes,
        batch_size_per_image=design.proposals * 2 // 3,
        positive_fraction=0.4,
        proposal_matcher=Matcher([0.5], [0, 1]),
        box_in_features=list(levels),
        box_pooler=pooler(6, 1),
        box_head=FastRCNNConvFCHead(pooled(6), conv_dims=[], fc_dims=[design.hidden] * 2),
        # One box a proposal, whatever its class, so that no object is found once for each class.
        box_predictor=FastRCNNOutputLayers(
            ShapeSpec(channels=design.hidden),
            box2box_transform=Box2BoxTransform((10, 10, 5, 5)),
            num_classes=classes,
            cls_agnostic_bbox_reg=True,
        ),
        **(mask_parts if masks else {}),
    )
