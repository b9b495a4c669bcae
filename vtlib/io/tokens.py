"""Word and phone labels: Praat TextGrids, USC ``.trans`` files and tables."""

import re
from pathlib import Path

import pandas as pd

from vtlib.io import spreadsheet
from vtlib.schema import InputError, labels_at, make_tokens

MAX_MB = 50
PAUSES = {"", "sil", "sp", "pau", "<p:>", "<sil>", "<eps>", "h#", "#"}
TIERS = {
    "phone": ("phone", "phones", "phoneme", "phonemes", "segment", "segments", "mau"),
    "word": ("word", "words", "ort", "token", "tokens", "label", "labels", "text"),
}
_UNITS = ("", " s", " sec", " seconds", " time", " time s")
COLUMNS = {
    "start": [
        name + unit for name in ("start", "begin", "onset", "tmin", "xmin") for unit in _UNITS
    ],
    "end": [name + unit for name in ("end", "stop", "offset", "tmax", "xmax") for unit in _UNITS],
    "phone": TIERS["phone"][:4],
    "word": ("word", "words"),
    "label": ("label", "labels", "text"),
    "tier": ("tier",),
}


def read_tokens(
    path: str | Path, *, phone_tier: str | None = None, word_tier: str | None = None
) -> pd.DataFrame:
    """Read labels as tokens, with the columns ``start`` and ``end`` (s), ``phone`` and ``word``.

    A token is a phone with its word or, in a file with no phones, a word. Pauses are left out.
    `phone_tier` and `word_tier` name tiers whose names do not say what they hold.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"The label file {path} does not exist.")
    if path.stat().st_size > MAX_MB * 1e6:
        raise InputError(f"{path} is over {MAX_MB} MB, which is too large for a label file.")
    rows = textgrid_rows(path) if path.suffix.lower() == ".textgrid" else _table_rows(path)
    if "tier" in rows and "label" in rows:
        rows = _chosen_tiers(path, rows, {"phone": phone_tier, "word": word_tier})
    elif phone_tier or word_tier:
        raise InputError(f"{path} has no tiers to choose from. Name its columns phone and word.")
    elif free := [name for name in ("word", "phone") if name not in rows]:
        rows = rows.rename(columns={"label": free[0]})
    labels = {name: _spoken(rows[name]) for name in TIERS if name in rows}
    tokens = make_tokens(rows["start"], rows["end"], **labels)
    # A phone whose row has no word takes the word that holds its middle.
    words = tokens[(tokens["phone"] == "") & (tokens["word"] != "")]
    around = labels_at(words, "word", (tokens["start"] + tokens["end"]).to_numpy() / 2)
    lacking = (tokens["phone"] != "") & (tokens["word"] == "")
    tokens["word"] = tokens["word"].mask(lacking, pd.Series(around, dtype="str"))
    for finest in TIERS:
        if (spoken := tokens[finest] != "").any():
            return tokens[spoken].reset_index(drop=True)
    raise InputError(f"{path} labels no phone and no word.")


def _spoken(labels: pd.Series) -> pd.Series:
    labels = labels.astype("str").str.replace(r"\s+", " ", regex=True).str.strip()
    return labels.str.normalize("NFC").mask(labels.str.lower().isin(PAUSES), "")


def _table_rows(path: Path) -> pd.DataFrame:
    if path.suffix.lower() == ".trans":
        # The sentence comes last, and may hold commas.
        lines = [",".join(row.split(",")[:4]) for row in spreadsheet.read_text(path).splitlines()]
        rows = spreadsheet.cells_of(path, lines, ["start", "end", *TIERS], ",", first_line=1)
    else:
        rows = spreadsheet.read_table(path, COLUMNS, required=["start", "end"])
    if not {"label", *TIERS} & set(rows):
        raise InputError(f"{path} has no column named phone, word or label. Rename one.")
    rows = rows.assign(**{k: spreadsheet.seconds_of(path, rows[k]) for k in ("start", "end")})
    if len(backwards := rows.index[rows["end"] < rows["start"]]):
        raise InputError(f"{path}, line {backwards[0]}, ends before it starts.")
    return rows


def textgrid_rows(path: Path) -> pd.DataFrame:
    """Every interval of every tier: ``tier``, ``start``, ``end`` and ``label``."""
    import parselmouth
    from parselmouth.praat import call

    rows = []
    try:
        grid = parselmouth.read(str(path))
        for tier in range(1, call(grid, "Get number of tiers") + 1):
            if not call(grid, "Is interval tier", tier):
                continue
            name = call(grid, "Get tier name", tier)
            for interval in range(1, call(grid, "Get number of intervals", tier) + 1):
                parts = ("start time", "end time", "label")
                rows.append(
                    [name, *(call(grid, f"Get {p} of interval", tier, interval) for p in parts)]
                )
    except parselmouth.PraatError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Praat cannot read {path} as a TextGrid: {reason}") from error
    return pd.DataFrame(rows, columns=["tier", "start", "end", "label"])


def _chosen_tiers(path: Path, rows: pd.DataFrame, given: dict[str, str | None]) -> pd.DataFrame:
    """The rows of the phone and word tiers, with their labels in columns of those names."""
    names = list(rows["tier"].unique())
    advice = (
        f"Its interval tiers are: {', '.join(names) or 'none'}. "
        "Choose with --phone-tier and --word-tier."
    )
    chosen = {kind: name for kind, name in given.items() if name is not None}
    if missing := [name for name in chosen.values() if name not in names]:
        raise InputError(f"{path} has no tier {missing[0]!r}. {advice}")
    for kind in [kind for kind in TIERS if kind not in chosen]:
        free = [name for name in names if name not in chosen.values()]
        found = [name for name in free if _kind_of(name) == kind]
        if len(found) > 1:
            raise InputError(f"{path} has more than one {kind} tier. {advice}")
        if found:
            chosen[kind] = found[0]
    if not chosen and len(names) == 1:
        chosen = {"word": names[0]}
    if not chosen:
        raise InputError(f"{path} has no tier named phones or words. {advice}")
    labels = {kind: rows["label"].where(rows["tier"] == name, "") for kind, name in chosen.items()}
    return rows.assign(**labels)


def _kind_of(tier: str) -> str | None:
    """Aligners add to a name: "speaker - phones" holds phones, and "ORT-MAU" words."""
    name = re.sub(r".* - |-mau$", "", tier.lower()).strip()
    return next((kind for kind, names in TIERS.items() if name in names), None)
