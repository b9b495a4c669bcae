"""Where each corpus comes from, whose it is, and which files it holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vtlib.schema import InputError

HOST = "https://raw.githubusercontent.com"
CHECKSUMS = Path(__file__).with_name("checksums")


class Checksum(NamedTuple):
    sha256: str
    size: int


@dataclass(frozen=True)
class Corpus:
    """Files of one GitHub repository at a fixed commit."""

    name: str
    repository: str
    commit: str
    contents: str
    credit: str
    terms: str

    @cached_property
    def files(self) -> dict[str, Checksum]:
        """The checksum of each file, by its path in the repository."""
        lines = (CHECKSUMS / f"{self.name}.txt").read_text(encoding="utf-8").splitlines()
        rows = (line.split(maxsplit=2) for line in lines)
        return {path: Checksum(sha256, int(size)) for sha256, size, path in rows}

    @property
    def megabytes(self) -> float:
        return sum(checksum.size for checksum in self.files.values()) / 1e6


_TIMIT_CREDIT = "USC-TIMIT (USC SPAN group); labels apparently by IISc's SPIRE lab"
_TIMIT_TERMS = "images reported as CC BY 4.0; the labels state no licence"

CORPORA = {
    corpus.name: corpus
    for corpus in (
        Corpus(
            "timit-masks",
            "Jelwin13afc/rtMRI_Segnet",
            "e82027b86cd0bc5830653ba641902fe180e86f01",
            contents="read sentences with three region masks per frame",
            credit=_TIMIT_CREDIT,
            terms=_TIMIT_TERMS,
        ),
        Corpus(
            "timit-polygons",
            "Tanmayshukla20/IISc-rtMRI-Project",
            "6a1c098656c5ede5ccfe08d797b78ff21405cf06",
            contents="read sentences with sub-pixel outlines and five landmarks",
            credit=_TIMIT_CREDIT,
            terms=_TIMIT_TERMS,
        ),
        Corpus(
            "timit-contours",
            "human-ai-lab/USC-TIMIT_rtMRI_Landmarks",
            "558ae704dbddda8e5def4c16d4be4662e1da7252",
            contents="automatic 180-point tracks for some of those clips",
            credit="human-ai-lab, on USC-TIMIT",
            terms="no licence stated",
        ),
        Corpus(
            "rainbow",
            "KevinYHuang/spanpygui",
            "dffb8e11193cbe20045ac08722723b16d8d5b160",
            contents="the Rainbow passage with audio, words and phones",
            credit="the example of KevinYHuang's spanpygui",
            terms="repository MIT; the recording's own terms are not stated",
        ),
        Corpus(
            "vcv",
            "Johannes-Walter/MRI-Speech-Identification",
            "f77e017690c3d75f2d0099fbdd247d8f5b4487f7",
            contents="vowel-consonant-vowel tokens with audio and vowel times",
            credit="USC 75-speaker corpus; times from Johannes Walter's repository",
            terms="reported as CC BY 4.0; the times state no licence",
        ),
        Corpus(
            "span-tracks",
            "usc-sail/span_segmentation",
            "9467df4fc015e06d0a0b49fd6371fa110b65a119",
            contents="a Bresch-Narayanan track without video; three traced templates",
            credit="USC SAIL",
            terms="GPL-3.0",
        ),
        Corpus(
            "artspeech-stills",
            "nnnam2609/grid-transform",
            "ae1e1d4c9b05c6e62459ba9dbaa45647ff9d1279",
            contents="single frames from another scanner, with named contours",
            credit="ArtSpeech corpus; contours from nnnam2609's grid-transform",
            terms="repository MIT; corpus reported as CC0",
        ),
    )
}


def lookup(name: str) -> Corpus:
    if name not in CORPORA:
        raise InputError(f"There is no corpus '{name}'. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name]
