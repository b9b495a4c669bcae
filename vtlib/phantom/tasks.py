"""The speech tasks of van Leeuwen (2019), Table 4.7.1."""

from typing import NamedTuple

import pandas as pd
import xarray as xr

from vtlib.phantom.phones import REST
from vtlib.schema import make_tokens

VOWELS = ("AA", "UW", "IY")
_VOWEL_SECONDS, _CONSONANT_SECONDS, _PAUSE_SECONDS = 0.26, 0.14, 0.6


class Task(NamedTuple):
    """A list of nonsense words with pauses between them, for `simulate` and `speak`."""

    words: tuple[tuple[str, ...], ...]
    repetitions: int = 3

    @property
    def phones(self) -> list[str]:
        return [REST, *(phone for word in self.words for phone in (*word, REST))]

    @property
    def durations(self) -> list[float]:
        seconds = dict.fromkeys(VOWELS, _VOWEL_SECONDS) | {REST: _PAUSE_SECONDS}
        return [seconds.get(phone, _CONSONANT_SECONDS) for phone in self.phones]


def _cvc(consonants: str) -> Task:
    return Task(tuple((c, v, c) for c in consonants.split() for v in VOWELS))


def _vcv(consonants: str) -> Task:
    return Task(tuple((v, c, v) for c in consonants.split() for v in VOWELS))


TASKS = {
    "CVC 1": _cvc("S Z SH TH"),
    "CVC 2": _cvc("F V L R"),
    "VCV 1": _vcv("P T K B D G"),
    "VCV 2": _vcv("TH S SH M N L"),
    "VCV 3": _vcv("F V R HH W Y"),
}

_PHRASES = (
    "W EH N DH AX S AH N L AY T S T R AY K S R EY N D R AA P S IH N DH IY EH R",
    "DH EY AE K T AE Z AX P R IH Z AX M AE N D F AO R M AX R EY N B OW",
    "DH AX R EY N B OW IH Z AX D IH V IH ZH AX N AX V W AY T L AY T "
    "IH N T UW M EH N IY B Y UW T AX F AX L K AH L ER Z",
    "DH IY Z T EY K DH AX SH EY P AX V AX L AO NG R AW N D AA R CH",
    "W IH TH IH T S P AE TH HH AY AX B AH V",
    "AE N D IH T S T UW EH N D Z AX P EH R AX N T L IY B IY AA N D DH AX HH ER AY Z AX N",
    "DH EH R IH Z AX K AO R D IH NG T AX L EH JH AX N D",
    "AX B OY L IH NG P AA T AX V G OW L D AE T W AH N EH N D",
    "P IY P AX L L UH K B AH T N OW W AH N EH V ER F AY N D Z IH T",
    "W EH N AX M AE N L UH K S F ER S AH M TH IH NG B IY AA N D HH IH Z R IY CH",
    "HH IH Z F R EH N D Z S EY HH IY IH Z L UH K IH NG F ER DH AX P AA T AX V G OW L D "
    "AE T DH IY EH N D AX V DH AX R EY N B OW",
)
# The Rainbow passage, which the thesis's speakers read twice in each style.
PASSAGE = (REST, *(phone for phrase in _PHRASES for phone in (*phrase.split(), REST)))


def tokens_of(utterance: xr.Dataset) -> pd.DataFrame:
    """The phones of a simulation as tokens, like those of `vtlib.io.read_tokens`.

    Parameters
    ----------
    utterance
        What `simulate` gave.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vtlib.phantom.tokens_of(vtlib.phantom.simulate(speaker, "AA P AA")).phone.tolist()
    ['AA', 'P', 'AA']
    """
    spoken = utterance.isel(segment=utterance["segment_phone"].values != REST)
    start, end, phone = (spoken[f"segment_{name}"].values for name in ("start", "end", "phone"))
    return make_tokens(start, end, phone=phone)
