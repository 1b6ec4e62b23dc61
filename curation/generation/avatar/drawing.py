"""The drawn face. Its mouth follows the sounds, and its lips, brows and eyes show the emotion."""

from bisect import bisect
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from curation.generation.avatar.manner import MANNERS, Manner
from curation.generation.avatar.person import Person
from curation.generation.avatar.voices import Speech
from curation.media.sound import SPEECH_RATE

SIDE, FRAME_RATE = 256, 25
_CANVAS = 2 * SIDE  # drawn large and shrunk, which smooths the edges
_SKINS = [(247, 214, 186), (234, 190, 152), (206, 156, 116), (170, 120, 84), (132, 90, 62)]
_HAIRS = [(38, 28, 24), (84, 54, 32), (128, 66, 36), (176, 136, 72)]
# For phonemes in IPA: how far the mouth opens, and how wide it is.
_SHAPES = {"pbm": (0, 0.95), "fv": (0.25, 1), "uʊwoɔ": (0.8, 0.72), "iɪje": (0.75, 1.1), "aɑæʌɐɛ": (1, 1)}
_SHAPE_OF = {phoneme: shape for phonemes, shape in _SHAPES.items() for phoneme in phonemes}
_OTHER_SHAPE = (0.7, 0.98)
_BLINK = 83  # frames from one to the next
Colour = tuple[int, ...]


def frames(speech: Speech, person: Person, emotion: str) -> Iterator[bytes]:
    """RGB, SIDE by SIDE, at FRAME_RATE."""
    manner = MANNERS[emotion]
    awake, blinking = _head(person, manner, manner.eyes), _head(person, manner, 0.1)
    for index, (opening, width) in enumerate(mouth_shapes(speech)):
        image = (blinking if index % _BLINK >= _BLINK - 3 else awake).copy()
        _draw_mouth(image, person, manner, opening, width)
        time = index / FRAME_RATE / manner.length
        left, top = 12 + 8 * np.sin(1.3 * time), 12 + 4 * np.sin(2.1 * time)  # the head sways
        box = (left, top, left + _CANVAS - 24, top + _CANVAS - 24)
        yield image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box).tobytes()


def portrait(person: Person) -> Image.Image:
    image = _head(person, MANNERS["neutral"], 1)
    _draw_mouth(image, person, MANNERS["neutral"], 0, 1)
    return image


def mouth_shapes(speech: Speech) -> NDArray[np.float64]:
    """For each frame, its opening and its width. The loudness opens the mouth, as far as the phoneme lets it."""
    step = SPEECH_RATE // FRAME_RATE
    levels = np.pad(speech.samples, (0, -len(speech.samples) % step)).reshape(-1, step).std(axis=1)
    shapes = np.tile(_OTHER_SHAPE, (len(levels), 1))
    # A mark of stress takes its time from the vowel after it, and a mark of length from the one before.
    timed = [(sound, start) for sound, start in speech.phonemes if sound != "ː"]
    starts = [start for _, start in timed]
    for index in range(len(levels) if timed else 0):
        at = max(bisect(starts, (index + 0.5) / FRAME_RATE) - 1, 0)
        sound = timed[min(at + 1, len(timed) - 1) if timed[at][0] in "ˈˌ" else at][0]
        shapes[index] = _SHAPE_OF.get(sound, _OTHER_SHAPE)
    shapes[:, 0] *= np.minimum(levels / max(np.percentile(levels, 90), 1e-6), 1) ** 0.7
    shapes[:, 1] = np.convolve(np.pad(shapes[:, 1], 1, "edge"), [0.25, 0.5, 0.25], "valid")
    return shapes


def _skin(person: Person) -> Colour:
    return person.chance("skin").choice(_SKINS)


def _shade(colour: Colour, *factors: float) -> Colour:
    return tuple(int(value) for value in np.multiply(colour, factors))


def _head(person: Person, manner: Manner, eyes: float) -> Image.Image:
    own, skin = person.chance("face"), _skin(person)
    wall, shirt = ([own.randint(*span) for _ in range(3)] for span in ((205, 240), (50, 150)))
    hair = (190, 190, 192) if person.age == "elderly" else own.choice(_HAIRS)
    half, line = own.randint(112, 122) + (8 if person.age == "child" else 0), _shade(skin, 0.68)
    image = Image.new("RGB", (_CANVAS, _CANVAS), tuple(wall))
    pen, x = ImageDraw.Draw(image), _CANVAS // 2

    def oval(across: float, down: float, width: float, height: float, colour: Colour) -> None:
        pen.ellipse([across - width, down - height, across + width, down + height], colour)

    oval(x, *((262, half + 38, 205) if person.gender == "female" else (180, half + 10, 118)), hair)
    oval(x, 560, 215, 120, tuple(shirt))
    oval(x, 410, 54, 66, _shade(skin, 0.86))
    for side in (-1, 1):
        oval(x + side * half, 250, 15, 30, _shade(skin, 0.92))
    oval(x, 250, half, 160, skin)
    pen.chord([x - half, 78, x + half, 250], 195, 345, hair)
    for side in (-1, 1):
        middle = x + side * 50
        oval(middle, 227, 26, 12 * eyes + 3, _shade(hair, 0.4))
        oval(middle, 229, 24, 12 * eyes, (250, 248, 245))
        oval(middle, 228, 11, min(11, 12 * eyes), (74, 52, 36))
        oval(middle, 228, 5, min(5, 12 * eyes), (12, 10, 10))
        rest = 196 - 16 * max(manner.eyes - 1, 0)
        brow = [(x + side * 22, rest + 2 - 13 * manner.brows), (x + side * 54, rest - 5), (x + side * 80, rest + 2)]
        pen.line(brow, _shade(hair, 0.7), 8, "curve")
        oval(x + side * 12, 294, 6, 3, _shade(skin, 0.5))
        if person.age in ("middle-aged", "elderly"):
            pen.line([x + side * 34, 296, x + side * 58, 326], _shade(skin, 0.84), 2)
    pen.line([x - 9, 240, x - 15, 280], _shade(skin, 0.84), 4)
    pen.arc([x - 25, 270, x + 25, 302], 0, 180, line, 3)
    return image


def _draw_mouth(image: Image.Image, person: Person, manner: Manner, opening: float, width: float) -> None:
    pen, across = ImageDraw.Draw(image), np.linspace(-1, 1, 21)
    bulge = (1 - across**2) ** 0.7
    xs = _CANVAS / 2 + (44 + 5 * manner.smile) * width * across
    seam = 338 + 15 * manner.smile * (0.4 - across**2)
    upper, lower = seam - 6 * opening * bulge, seam + (1.5 + 30 * opening) * bulge

    def fill(top: NDArray[np.float64], bottom: NDArray[np.float64], colour: Colour) -> None:
        pen.polygon([*zip(xs, top, strict=True), *zip(xs[::-1], bottom[::-1], strict=True)], colour)

    fill(upper - 9 * bulge, lower + 11 * bulge, _shade(_skin(person), 0.84, 0.56, 0.62))
    fill(upper, lower, (52, 18, 22))
    if opening > 0.2:
        fill(upper, upper + 6 * bulge, (244, 240, 232))
