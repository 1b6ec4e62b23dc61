"""Narvekar and Karam's cumulative probability of blur detection: the share of a picture's edges that look sharp.

The package `cpbd` no longer imports with today's SciPy. Its thresholds are used here, so that the figures compare.
"""

from typing import Any

import numpy as np
from scipy import ndimage
from skimage.feature import canny

_BLOCK = 64  # pixels
_EDGE_SHARE = 0.002  # of a block's pixels; with fewer, the block is smooth
_LOW_CONTRAST = 50  # grey levels; up to here an edge may be 5 pixels wide before it looks blurred, and above it 3


def cpbd(grey: Any) -> float:
    """Of grey levels from 0 to 255. A picture with no edge scores 0."""
    image = np.asarray(grey, float)
    widths, pixels = _blocks(_edge_widths(image)), _blocks(image)
    textured = _blocks(canny(image)).mean(axis=-1) > _EDGE_SHARE
    just_noticeable = np.where(np.ptp(pixels, axis=-1, keepdims=True) <= _LOW_CONTRAST, 5, 3)
    counted = (widths > 0) & textured[..., None]
    # At the just noticeable width, blur is seen with the probability 63%, which is the paper's limit.
    return float((counted & (widths <= just_noticeable)).sum() / max(counted.sum(), 1))


def _blocks(image: Any) -> Any:
    """Each whole block's pixels, on the last axis."""
    rows, columns = (side // _BLOCK for side in image.shape)
    tiles = image[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    return tiles.swapaxes(1, 2).reshape(rows, columns, _BLOCK**2)


def _edge_widths(image: Any) -> Any:
    """At each upright edge, how far its slope runs along the row. Elsewhere 0."""
    down, across = np.gradient(image)
    upright = _thin_edges(image) & (np.abs(down) <= np.tan(np.pi / 8) * np.abs(across))
    widths = np.zeros(image.shape, int)
    for sign in (1, -1):
        climbs = sign * np.diff(image) > 0
        before = np.pad(_run_lengths(climbs), ((0, 0), (2, 0)))[:, :-1]
        after = np.pad(_run_lengths(climbs[:, ::-1])[:, ::-1], ((0, 0), (0, 2)))[:, 1:]
        widths += np.where(upright & (sign * across > 0), before + after + 2, 0)
    return np.pad(widths[1:-1, 1:-1], 1)


def _thin_edges(image: Any) -> Any:
    energy = (ndimage.sobel(image, axis=1) / 8) ** 2
    padded = np.pad(energy, 1)
    along_row = energy > np.maximum(padded[1:-1, :-2], padded[1:-1, 2:])
    along_column = energy > np.maximum(padded[:-2, 1:-1], padded[2:, 1:-1])
    return (along_row | along_column) & (energy > 2 * np.sqrt(energy.mean()))


def _run_lengths(flags: Any) -> Any:
    """How many flags in a row end at each place."""
    places = np.arange(flags.shape[1])
    return places - np.maximum.accumulate(np.where(flags, -1, places), axis=1)
