"""Word and phone labels: Praat TextGrids, USC ``.trans`` files and tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from vtlib.io import spreadsheet
from vtlib.io.tiers import TIERS, chosen_tiers, in_tiers, kind_of, told_apart, with_kinds
from vtlib.schema import InputError, labels_at, make_tokens

MAX_MB = 50
MAX_OVERLAP_SECONDS = 0.025  # boundaries that were typed or rounded need not meet exactly
PAUSE_SIGNS = {"", "<p:>", "<sil>", "<eps>", "h#", "#"}
# These can be words too, so in a tier of words only the spellings of aligners are pauses.
PAUSE_WORDS = {"sil", "SIL", "sp", "pau"}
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
    "type": ("type",),
    "speaker": ("speaker",),
}
_LAYOUT = spreadsheet.Layout(
    COLUMNS,
    required=("start", "end"),
    is_row=lambda cells: any(spreadsheet.match_seconds(cells.get(k, "")) for k in ("start", "end")),
    telling=tuple(TIERS),
)


def read_tokens(
    path: str | Path, *, phone_tier: str | None = None, word_tier: str | None = None
) -> pd.DataFrame:
    """Read a label file as tokens. docs/tables.md lists the formats.

    A token is a phone with its word or, in a file with no phones, a word. Pauses are left out.

    Parameters
    ----------
    path
        A TextGrid, a USC ``.trans`` file, or a table.
    phone_tier, word_tier
        The names of the tiers, where those do not say what they hold.

    Returns
    -------
    DataFrame
        A row for each token, with ``start`` and ``end`` in seconds, ``phone`` and ``word``.

    Examples
    --------
    >>> list(vtlib.io.read_tokens("talk.TextGrid"))
    ['start', 'end', 'phone', 'word']
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"The label file {path} does not exist.")
    if path.stat().st_size > MAX_MB * 1e6:
        raise InputError(f"{path} is over {MAX_MB} MB, which is too large for a label file.")
    rows = textgrid_rows(path) if path.suffix.lower() == ".textgrid" else _table_rows(path)
    if "tier" in rows and "label" in rows:
        rows = chosen_tiers(path, rows, {"phone": phone_tier, "word": word_tier})
    elif phone_tier or word_tier:
        raise InputError(f"{path} has no tiers to choose from. Name its columns phone and word.")
    else:
        rows = with_kinds(rows)
    labels = {name: _without_pauses(rows[name], name) for name in TIERS if name in rows}
    tokens = make_tokens(rows["start"], rows["end"], **labels).drop_duplicates()
    words = tokens[(tokens["phone"] == "") & (tokens["word"] != "")]
    phones = tokens[tokens["phone"] != ""]
    if len(phones):
        _check_in_turn(path, phones, "phone")
        # A phone whose row has no word takes the word that holds its middle.
        if (lacking := phones["word"] == "").any():
            _check_in_turn(path, words, "word")
            around = labels_at(words, "word", (phones["start"] + phones["end"]).to_numpy() / 2)
            phones = phones.assign(word=phones["word"].mask(lacking, around))
        return phones.reset_index(drop=True)
    words = words[~words["word"].isin(PAUSE_WORDS)]
    if not len(words):
        raise InputError(f"{path} labels no phone and no word.")
    _check_in_turn(path, words, "word")
    return words.reset_index(drop=True)


def _without_pauses(labels: pd.Series, kind: str) -> pd.Series:
    """A word such as "pau" stays for now: it is no pause if phones are spoken in it."""
    labels = labels.astype("str").str.replace(r"\s+", " ", regex=True).str.strip()
    pauses = PAUSE_SIGNS | PAUSE_WORDS if kind == "phone" else PAUSE_SIGNS
    return labels.str.normalize("NFC").mask(labels.str.lower().isin(pauses), "")


def _check_in_turn(path: Path, tokens: pd.DataFrame, kind: str) -> None:
    """A frame can have only one label of each kind."""
    tokens = tokens[tokens["end"] > tokens["start"]]
    start, end, label = (tokens[name].to_numpy() for name in ("start", "end", kind))
    shorter = np.minimum((end - start)[:-1], (end - start)[1:])
    overlaps = np.flatnonzero(end[:-1] - start[1:] > np.minimum(shorter / 2, MAX_OVERLAP_SECONDS))
    if len(overlaps):
        at = overlaps[0]
        first, second = (f"{label[n]!r} ({start[n]:g} to {end[n]:g} s)" for n in (at, at + 1))
        raise InputError(
            f"{path}: the {kind}s {first} and {second} overlap. Correct their times. If they are "
            "of different tiers or speakers, name those in a column called tier, and choose with "
            "--phone-tier and --word-tier."
        )


def _table_rows(path: Path) -> pd.DataFrame:
    if path.suffix.lower() == ".trans":
        # The sentence comes last, and may hold commas.
        cells = (line.split(",")[:4] for line in spreadsheet.read_lines(path))
        rows = spreadsheet.cells_of(path, enumerate(cells, 1), ["start", "end", *TIERS])
    else:
        rows = spreadsheet.read_table(path, _LAYOUT)
    is_from_praat = {"tmin", "text", "tmax"} <= set(rows.attrs.pop("header", ()))
    if not {"label", *TIERS} & set(rows):
        raise InputError(f"{path} has no column named phone, word or label. Rename one.")
    rows = rows.assign(**{k: spreadsheet.seconds_of(path, rows[k]) for k in ("start", "end")})
    if len(backwards := rows.index[rows["end"] < rows["start"]]):
        raise InputError(f"{path}, line {backwards[0]}, ends before it starts.")
    if is_from_praat:
        rows["label"] = rows["label"].mask(_are_praats_blanks(rows), "")
    return in_tiers(rows)


def _are_praats_blanks(rows: pd.DataFrame) -> pd.Series:
    """In a tab-separated table Praat writes "?" for an empty label, which is SAMPA's glottal stop.

    Only a tier that covers the time from 0 without a hole can have its empty intervals listed. Even
    there, a "?" within a word is one of its phones.
    """
    is_blank = pd.Series(False, rows.index)
    if (rows["label"] == "").any():
        return is_blank
    tiers = rows["tier"] if "tier" in rows else pd.Series("", rows.index)
    words = rows[(tiers.map(kind_of) == "word") & (rows["label"] != "?")]
    spoken = make_tokens(words["start"], words["end"], word=words["label"])
    for _, tier in rows.sort_values("start").groupby(tiers):
        start, end = tier["start"].to_numpy(), tier["end"].to_numpy()
        if start[0] <= 0 and (start[1:] <= end[:-1]).all():
            is_outside_words = labels_at(spoken, "word", (start + end) / 2) == ""
            is_blank[tier.index] = (tier["label"] == "?") & is_outside_words
    return is_blank


def textgrid_rows(path: Path) -> pd.DataFrame:
    """Every interval of every tier: ``tier``, ``start``, ``end`` and ``label``."""
    import parselmouth
    from parselmouth.praat import call

    rows = []
    try:
        grid = parselmouth.read(str(path))
        numbers = range(1, call(grid, "Get number of tiers") + 1)
        tiers = [tier for tier in numbers if call(grid, "Is interval tier", tier)]
        for tier, name in told_apart({n: call(grid, "Get tier name", n) for n in tiers}).items():
            for interval in range(1, call(grid, "Get number of intervals", tier) + 1):
                parts = ("start time", "end time", "label")
                rows.append(
                    [name, *(call(grid, f"Get {p} of interval", tier, interval) for p in parts)]
                )
    except parselmouth.PraatError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Praat cannot read {path} as a TextGrid: {reason}") from error
    return pd.DataFrame(rows, columns=["tier", "start", "end", "label"])
