"""What each ARPAbet phone asks of the articulators."""

from collections.abc import Sequence
from typing import NamedTuple

from vtlib.phantom.pose import Pose
from vtlib.schema import InputError

REST = "SIL"


class Gesture(NamedTuple):
    """Goals that must be reached, and goals that yield to the neighbouring phones."""

    critical: dict[str, float]
    preferred: dict[str, float]


class Phone(NamedTuple):
    """One gesture, or two in turn for a diphthong or an affricate."""

    seconds: float
    gestures: tuple[Gesture, ...]
    is_vowel: bool = False


_VOWEL_COLUMNS = (
    *("jaw", "body_x", "body_y", "root", "tip_x", "tip_y"),
    *("lip_opening", "lip_protrusion", "larynx"),
)
_VOWEL_SHAPES = {
    "IY": (3, 34.5, 5.5, -2, 3.5, 3, 8, -2, -2),
    "IH": (5, 37, 9.5, 1, 4.5, 5, 10, -1, -1),
    "EY": (6.5, 36, 8, -1.5, 4.5, 6.5, 12, -1.5, -1),
    "EH": (9, 40, 14, 1, 5, 9, 14, -1, -0.5),
    "AE": (14, 42, 19, 4, 6, 14, 18, -2, -1),
    "AA": (14, 49.5, 22, 3.5, 11, 14, 17, 0, 0),
    "AH": (9, 47, 17.5, 2, 8, 10, 12, 0, 0),
    "AO": (11, 51, 19, 3.5, 14, 12, 10, 4, 2),
    "OW": (8, 50, 12.5, 1.5, 13, 9, 6.5, 5, 3),
    "UH": (5, 47.5, 10.5, 0, 10, 6, 6, 3.5, 2),
    "UW": (3.5, 45, 6.5, -3, 10, 4, 3.5, 6, 4),
    "AX": (6, 44, 14, 0, 6, 7, 9, 0, 0),
}


def _vowel_gesture(name: str) -> Gesture:
    goals = dict(zip(_VOWEL_COLUMNS, _VOWEL_SHAPES[name], strict=True))
    return Gesture({}, Pose(**goals)._asdict())


def _vowel(seconds: float, *shapes: str) -> Phone:
    return Phone(seconds, tuple(map(_vowel_gesture, shapes)), is_vowel=True)


def _consonant(seconds: float, *places: Gesture, voiced: bool = True, nasal: bool = False) -> Phone:
    gestures = (
        Gesture(
            {"velum": 0.9 if nasal else 0.0, **place.critical},
            {"glottis": 0.0 if voiced else 0.8, **place.preferred},
        )
        for place in places
    )
    return Phone(seconds, tuple(gestures))


_BILABIAL = Gesture({"lip_opening": -3}, {"jaw": 3})
_LABIODENTAL = Gesture({"lip_opening": 2.0, "lip_protrusion": -4.5}, {"jaw": 3})
_DENTAL = Gesture({"tip_x": -2, "tip_y": 2}, {"jaw": 6, "body_x": 43, "body_y": 16, "tip_curl": 0})
_ALVEOLAR = Gesture({"tip_x": 6, "tip_y": -8.5}, {"jaw": 3.5, "body_x": 41, "tip_curl": 5})
_SIBILANT = Gesture(
    {"tip_x": 4, "tip_y": -2, "jaw": 1.5, "tip_curl": 0},
    {"body_x": 42, "body_y": 14, "lip_opening": 6},
)
_POSTALVEOLAR_BODY = {"body_x": 40, "body_y": 10, "lip_opening": 8, "lip_protrusion": 4.5}
_POSTALVEOLAR = Gesture({"tip_x": 9.5, "tip_y": -5.5, "jaw": 2, "tip_curl": 8}, _POSTALVEOLAR_BODY)
_POSTALVEOLAR_STOP = Gesture({"tip_x": 9, "tip_y": -11, "jaw": 2}, _POSTALVEOLAR_BODY)
_VELAR = Gesture({"body_y": -1.5}, {"body_x": 45, "jaw": 5, "root": -1, "tip_x": 8, "tip_y": 5})
_LATERAL = Gesture(
    {"tip_x": 6.5, "tip_y": -8.5},
    {"body_x": 50, "body_y": 17, "root": 1, "tip_curl": 20, "jaw": 7},
)
_LABIOVELAR = Gesture(
    {"lip_opening": 2.5, "lip_protrusion": 6.5},
    {"body_x": 49, "body_y": 8, "tip_x": 13, "tip_y": 5, "jaw": 4, "larynx": 3},
)
_PALATAL = Gesture({"body_x": 34.5, "body_y": 5}, {"root": -2, "tip_x": 5, "tip_y": 3, "jaw": 3})
_GLOTTAL = Gesture({"glottis": 1}, {})
_R_LIPS = {"jaw": 5, "lip_opening": 6.5, "lip_protrusion": 3.5}
_BUNCHED = Gesture(
    {},
    {"body_x": 37, "body_y": 6.5, "root": 12, "tip_x": 13, "tip_y": -1, "tip_curl": 0} | _R_LIPS,
)
_RETROFLEX = Gesture(
    {},
    {"body_x": 49, "body_y": 19, "root": 4, "tip_x": 20, "tip_y": -14, "tip_curl": 30} | _R_LIPS,
)
_RESTING = Pose(jaw=2, body_x=42, body_y=9, tip_x=4, tip_y=1, larynx=1, glottis=1)


def _rhotics(shape: Gesture) -> dict[str, Phone]:
    vowel = Gesture({}, Pose(**shape.preferred)._asdict())
    return {"R": _consonant(0.08, shape), "ER": Phone(0.13, (vowel,), is_vowel=True)}


_COMMON = {
    **{name: _vowel(0.12, name) for name in ("IY", "AE", "AA", "AO", "UW")},
    **{name: _vowel(0.085, name) for name in ("IH", "EH", "AH", "UH")},
    "AX": _vowel(0.06, "AX"),
    "EY": _vowel(0.14, "EY", "IY"),
    "OW": _vowel(0.14, "OW", "UH"),
    "AY": _vowel(0.17, "AA", "IH"),
    "AW": _vowel(0.17, "AA", "UH"),
    "OY": _vowel(0.18, "AO", "IH"),
    "P": _consonant(0.09, _BILABIAL, voiced=False),
    "B": _consonant(0.075, _BILABIAL),
    "M": _consonant(0.075, _BILABIAL, nasal=True),
    "T": _consonant(0.08, _ALVEOLAR, voiced=False),
    "D": _consonant(0.065, _ALVEOLAR),
    "N": _consonant(0.065, _ALVEOLAR, nasal=True),
    "K": _consonant(0.09, _VELAR, voiced=False),
    "G": _consonant(0.075, _VELAR),
    "NG": _consonant(0.08, _VELAR, nasal=True),
    "F": _consonant(0.1, _LABIODENTAL, voiced=False),
    "V": _consonant(0.065, _LABIODENTAL),
    "TH": _consonant(0.095, _DENTAL, voiced=False),
    "DH": _consonant(0.055, _DENTAL),
    "S": _consonant(0.105, _SIBILANT, voiced=False),
    "Z": _consonant(0.08, _SIBILANT),
    "SH": _consonant(0.115, _POSTALVEOLAR, voiced=False),
    "ZH": _consonant(0.085, _POSTALVEOLAR),
    "CH": _consonant(0.13, _POSTALVEOLAR_STOP, _POSTALVEOLAR, voiced=False),
    "JH": _consonant(0.11, _POSTALVEOLAR_STOP, _POSTALVEOLAR),
    "HH": _consonant(0.065, _GLOTTAL, voiced=False),
    "L": _consonant(0.07, _LATERAL),
    "W": _consonant(0.075, _LABIOVELAR),
    "Y": _consonant(0.07, _PALATAL),
    REST: Phone(0.2, (Gesture({}, _RESTING._asdict() | {"velum": 1, "lip_opening": 2}),)),
}

PHONES = tuple(sorted([*_COMMON, "R", "ER"]))

# Table 2.3.1 of the thesis, in its order.
SUSTAINED_VOWELS = ("IY", "IH", "EY", "EH", "AE", "AA", "AH", "AO", "OW", "UW", "UH", "ER", "AX")
SUSTAINED_CONSONANTS = ("F", "V", "TH", "DH", "S", "Z", "SH", "ZH", "HH", "M", "N", "NG", "L", "R")


def inventory(*, retroflex: bool) -> dict[str, Phone]:
    """Every phone, with one of the two ways to make an R."""
    return _COMMON | _rhotics(_RETROFLEX if retroflex else _BUNCHED)


def parse_phones(phones: str | Sequence[str]) -> list[str]:
    """Checked names, from a list or a spaced string. Case and stress digits are ignored."""
    words = phones.split() if isinstance(phones, str) else phones
    names = [str(word).upper().rstrip("012") for word in words]
    if not names:
        raise InputError("There are no phones to say. Give ARPAbet names, such as 'AA P AA'.")
    if unknown := sorted(set(names) - set(PHONES)):
        raise InputError(f"Unknown phones {unknown}. Use these ARPAbet names: {' '.join(PHONES)}.")
    return names
