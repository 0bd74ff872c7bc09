"""Draw the steps from a photograph to a network's answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from skimage.util import montage
from torch import Tensor

from retigrade.explanations import maps
from retigrade.models.calibration import class_probabilities
from retigrade.models.manifest import Manifest
from retigrade.networks import Network
from retigrade.photos.crop import Crop, read_crop
from retigrade.photos.decode import read_photograph
from retigrade.photos.photograph import Pixels
from retigrade.reports.pictures import TINT, draw_heat, draw_strength
from retigrade.training.loop import as_arrays

_SIDE = 512


@dataclass(frozen=True)
class Panel:
    name: str
    caption: str
    pixels: Pixels


def draw_panels(path: Path, network: Network, manifest: Manifest) -> Iterator[Panel]:
    preprocessing, names = manifest.preprocessing, manifest.class_names
    shown = read_crop(path, _SIDE)
    image = torch.tensor(preprocessing.prepare(read_crop(path, preprocessing.size).pixels))[None]
    with torch.no_grad():
        outputs = as_arrays(network.forward_outputs(image))
    probabilities = class_probabilities(outputs, manifest.task)[0]
    answer = int(probabilities.argmax())
    if manifest.calibration:
        answer = int(manifest.calibration.grades(outputs)[0])

    yield Panel("original", "The photograph, and the retina's edge", _outlined(path, shown))
    yield Panel("crop", "Cropped, with the surround blanked", shown.pixels)
    caption = f"The network's input: {preprocessing.size} px, {preprocessing.enhancement}"
    yield Panel("input", caption, _stretched(image[0]))
    cam = maps.grad_cam(network, image, answer)
    yield Panel("grad-cam", f"Grad-CAM for its answer, {names[answer]}", _relative(shown, cam))
    if "heat_map" in outputs:
        heat = draw_heat(shown.pixels, outputs["heat_map"][0])
        yield Panel("severity", "Severity at each position, as in a screening report", heat)
    if (attention := maps.class_attention(network, image)) is not None:
        for index in sorted(np.argsort(-probabilities[: len(attention)])[:5]):
            caption = f"Attention for {names[index]} (probability {probabilities[index]:.2f})"
            yield Panel(f"attention-{index}", caption, _relative(shown, attention[index]))
    if features := maps.autoencoder_features(network, image):
        code, rebuilt = features
        tiles = montage(np.array([_unit(channel.numpy()) for channel in code]), padding_width=1)
        yield Panel("autoencoder", "The autoencoder's features", _stretched(torch.tensor(tiles)))
        yield Panel("rebuilt", "The input, rebuilt from those features", _stretched(rebuilt))


def _outlined(path: Path, crop: Crop) -> Pixels:
    photograph = read_photograph(path, _SIDE)
    scale = _SIDE / max(photograph.original_size)
    width, height = (max(1, round(side * scale)) for side in photograph.original_size)
    top, left = (_SIDE - height) // 2, (_SIDE - width) // 2
    square = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    small = cv2.resize(photograph.pixels, (width, height), interpolation=cv2.INTER_AREA)
    square[top : top + height, left : left + width] = small
    retina = crop.retina.scaled(scale, scale)
    centre = (round(retina.centre[0]) + left, round(retina.centre[1]) + top)
    cv2.ellipse(square, centre, [round(r) for r in retina.radii], 0, 0, 360, TINT, 1, cv2.LINE_AA)
    return square


def _relative(crop: Crop, values: Tensor) -> Pixels:
    """The upper two thirds of a map's own range."""
    return draw_strength(crop.pixels, 1.5 * _unit(values.numpy()) - 0.5)


def _stretched(values: Tensor) -> Pixels:
    planes = _unit(values.expand(3, -1, -1).permute(1, 2, 0).numpy())
    return np.asarray(cv2.resize((255 * planes).astype(np.uint8), (_SIDE, _SIDE)), np.uint8)


def _unit(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.min()) / (np.ptp(values) + 1e-12))
