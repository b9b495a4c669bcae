"""Which tiers of a label file hold its phones and its words."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from vtlib.schema import InputError

TIERS = {
    "phone": ("phone", "phones", "phoneme", "phonemes", "segment", "segments", "mau"),
    "word": ("word", "words", "ort", "token", "tokens", "label", "labels", "text"),
}


def kind_of(tier: str) -> str | None:
    """Aligners add to a name: "speaker - phones" holds phones, and "ORT-MAU" words."""
    name = re.sub(r".* - |-mau$", "", _plain(_shared_name(tier))).strip()
    return next((kind for kind, names in TIERS.items() if name in names), None)


def told_apart(names: Mapping[int, str]) -> dict[int, str]:
    """The names of numbered tiers. A name that is used twice gets the number, as in "phones#3"."""
    used = list(names.values())
    return {n: f"{name}#{n}" if used.count(name) > 1 else name for n, name in names.items()}


def in_tiers(rows: pd.DataFrame) -> pd.DataFrame:
    """A table's types and speakers as tiers, with the Montreal Forced Aligner's names."""
    if "type" in rows and "label" in rows and "tier" not in rows:
        plain = rows["type"].map(_plain)
        types = set(plain) - {""}
        # Other tables have such a column too, with types such as "vowel" or "nonword".
        if types & {"words", "phones"} or (types and all(map(kind_of, types))):
            rows = rows.assign(tier=plain)
    # People often name a tier or a speaker only where it changes.
    named = [name for name in ("tier", "speaker") if name in rows]
    rows = rows.assign(**{n: rows[n].mask(rows[n] == "").ffill().fillna("") for n in named})
    if "speaker" not in rows or len(set(rows["speaker"]) - {""}) < 2:
        return rows
    if "tier" not in rows or "label" not in rows:
        rows = with_kinds(rows)
        kinds = [kind for kind in TIERS if kind in rows]
        rows = pd.concat([rows.assign(tier=f"{k}s", label=rows[k]) for k in kinds])
        rows = rows.drop(columns=kinds).reset_index(drop=True)
    return rows.assign(tier=rows["speaker"] + " - " + rows["tier"])


def with_kinds(rows: pd.DataFrame) -> pd.DataFrame:
    """In a table without tiers, the column ``label`` holds words, unless another column does."""
    free = [kind for kind in ("word", "phone") if kind not in rows]
    return rows.rename(columns={"label": free[0]}) if free else rows


def chosen_tiers(path: Path, rows: pd.DataFrame, given: Mapping[str, str | None]) -> pd.DataFrame:
    """The rows of the phone and word tiers, with their labels in columns of those names."""
    names = list(rows["tier"].unique())
    advice = (
        f"Its interval tiers are: {', '.join(names) or 'none'}. "
        "Choose with --phone-tier and --word-tier."
    )
    labelled = list(rows.loc[rows["label"].str.strip() != "", "tier"].unique())
    chosen = {}
    for kind, name in given.items():
        if name is None:
            continue
        found = [name] if name in names else [n for n in labelled if _shared_name(n) == name]
        if len(found) != 1:
            raise InputError(
                f"{path} has {'more than one' if found else 'no'} tier {name!r}. {advice}"
            )
        chosen[kind] = found[0]
    # Naming one tier of a speaker chooses that speaker.
    speakers = set(map(_speaker_of, chosen.values())) - {""}
    for kind in [kind for kind in TIERS if kind not in chosen]:
        found = [name for name in labelled if name not in chosen.values() and kind_of(name) == kind]
        if speakers:
            own = [name for name in found if _speaker_of(name) in speakers]
            found = own or [name for name in found if not _speaker_of(name)]
        if len(found) > 1:
            raise InputError(f"{path} has more than one {kind} tier. {advice}")
        if found:
            chosen[kind] = found[0]
    if not speakers and len(set(map(_speaker_of, chosen.values())) - {""}) > 1:
        raise InputError(f"{path} has its phones and its words from different speakers. {advice}")
    if not chosen and len(set(map(_shared_name, names))) == 1 and len(labelled) == 1:
        chosen = {"word": labelled[0]}
    if not labelled:
        raise InputError(f"{path} labels no phone and no word. {advice}")
    if not chosen:
        raise InputError(f"{path} has no tier named phones or words with a label in it. {advice}")
    labels = {kind: rows["label"].where(rows["tier"] == name, "") for kind, name in chosen.items()}
    return rows.assign(**labels)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower().strip(" .:")


def _shared_name(tier: str) -> str:
    return re.sub(r"#\d+$", "", tier)


def _speaker_of(tier: str) -> str:
    return tier.rpartition(" - ")[0]
