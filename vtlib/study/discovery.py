"""From files, folders and manifests to recordings, each with a name of its own."""

import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from vtlib.io import dicom, images, matrices, spreadsheet, video, volumes
from vtlib.io.manifest import Row, read_manifest
from vtlib.io.names import printable, stem_of
from vtlib.io.places import real_path
from vtlib.io.recording import files_of
from vtlib.io.stack import natural_key, visible_files
from vtlib.schema import InputError
from vtlib.study.labelling import LABEL_SUFFIXES, SOUND_SUFFIXES
from vtlib.study.options import PAIRED, Options
from vtlib.study.recording import Recording

_NO_RECORDING = re.compile(
    r"(^|[\W_])(masks?|tracings?|tracks?|labels?|seg(mentations?)?)\d*$", re.IGNORECASE
)
# Folders that sort files by kind. Any other folder may be a speaker or a visit.
_KINDS = re.compile(
    r"(?<![^\W\d_])(avi|mp4|video|movie|dicom|nifti|image|recording|wav|audio|sound|label|trans"
    r"|transcript|transcription|textgrid|praat|annotation|alignment)s?(?![^\W\d_])"
)
LEAST_SERIES = 10  # beside other recordings, fewer images are strays
# An empty pixel size or rate leaves the matter to the command line, and so to what is remembered.
_CLEARED_BY_AN_EMPTY_CELL = ("speaker", "visit", "tracing", "labels", "audio", "audio_offset")
_COMPANIONS = {"labels": LABEL_SUFFIXES, "audio": SOUND_SUFFIXES}


class NoRecordingError(InputError):
    """A folder holds no recording."""


def find_recordings(
    inputs: Sequence[Path], options: Options, out: Path | None = None, required: Sequence[str] = ()
) -> tuple[list[Recording], list[Path]]:
    """The recordings, and the label and sound files that belong to none. `out` is not searched."""
    found: dict[Path, tuple[Recording, Path, Path]] = {}
    spare: list[Path] = []
    for path in inputs:
        root = _absolute(path)
        if path.is_dir():
            sources, others = _scan(path, out)
            if not sources:
                raise NoRecordingError(
                    f"{path} holds no recording. docs/formats.md lists the formats."
                )
            own = _paired(sources, others, options, spare)
        elif path.suffix.lower() in spreadsheet.SUFFIXES:
            own = _listed(path, options, required)
            shared = _common([source.parent for source in own])
            root = root.parent if shared.is_relative_to(root.parent) else shared
        else:
            own = {path: Recording("", path, options)}
        for source, recording in own.items():
            start = root.parent if _absolute(source) == root else root
            found.setdefault(real_path(_first_file(source)), (recording, source, start))
    if len(found) > 1:
        if options.tracing is not None and options.traced_on is None:
            raise InputError("Say which recording was traced, with --traced-on.")
        if options.labels is not None or options.audio is not None:
            raise InputError(
                "--labels and --audio are for one input. Name each file like its video."
            )
    recordings, files, roots = zip(*found.values(), strict=True)
    named = zip(recordings, _names(files, roots), strict=True)
    return [replace(recording, name=name) for recording, name in named], spare


def _first_file(source: Path) -> Path:
    """Each file of a DICOM series that is split over several stands for the whole series."""
    with suppress(InputError, OSError):
        if source.is_file():
            return files_of(source)[0]
    return source


def _names(sources: Sequence[Path], roots: Sequence[Path]) -> list[str]:
    """The path from the root. Names that clash get more of their paths, then their endings."""
    top = _common([_absolute(source).parent for source in sources])

    def choices(source: Path, root: Path) -> list[str]:
        own, shared = (
            "/".join([*_below(_absolute(source).parent, start), stem_of(source)])
            for start in (root, top)
        )
        ending = source.name.removeprefix(stem_of(source)).replace(".", "_")
        return [printable(name) for name in (own, shared, shared + ending)]

    ladders = list(map(choices, sources, roots))
    names = [ladder[0] for ladder in ladders]
    for rung in (1, 2):
        # By the rules of macOS and Windows, wherever this runs.
        counts = Counter(map(_folded, names))
        names = [
            a[rung] if counts[_folded(n)] > 1 else n for n, a in zip(names, ladders, strict=True)
        ]
    if clashes := [name for name, count in Counter(map(_folded, names)).items() if count > 1]:
        raise InputError(f"Two recordings would share the result {clashes[0]}.nc. Rename one.")
    return names


def _listed(manifest: Path, options: Options, required: Sequence[str]) -> dict[Path, Recording]:
    rows = read_manifest(manifest, required=list(dict.fromkeys(["file", *required])))
    traced = [row for row in rows if row["tracing"]]
    listed = {}
    for row in rows:
        given = Options.among(row).given()
        if row["preset"]:
            given = {"pixel_mm": None, "fps": None} | given
        if donor := row if row["tracing"] else _speakers_tracing(row, traced):
            given |= {name: donor[name] for name in ("tracing", "traced_frame")}
            given["traced_on"] = donor["traced_on"] or donor["file"]
            given["traced_layout"] = (
                donor["axes"] or options.axes,
                donor["variable"] or options.variable,
            )
        unset = [name for name in row["empty"] if name in _CLEARED_BY_AN_EMPTY_CELL]
        unset += ["traced_on", "traced_frame", "traced_layout"] if "tracing" in unset else []
        listed[row["file"]] = Recording(
            "", row["file"], replace(options, **given), row, unset=tuple(unset)
        )
    return listed


def _speakers_tracing(row: Row, traced: list[Row]) -> Row | None:
    """The first one of that speaker, from the same visit if there is one."""
    own = [other for other in traced if row["speaker"] and other["speaker"] == row["speaker"]]
    return min(own, key=lambda other: other["visit"] != row["visit"], default=None)


def _scan(root: Path, out: Path | None) -> tuple[list[Path], list[Path]]:
    """The recordings under a folder, and the other files."""
    sources: list[Path] = []
    others: list[Path] = []
    for folder in _folders(root, out):
        try:
            files = visible_files(folder)
            # A link that leads nowhere is a recording that is missing, so it is tried, and fails.
            found = [f for f in folder.glob("[!.]*") if _is_video(f) and not f.is_dir()]
            if not any(map(_NO_RECORDING.search, folder.relative_to(root).parts)):
                stems = set(map(stem_of, found))
                found += [f for f in files if _is_array(f) and stem_of(f) not in stems]
                found += _series_in(folder, files, alone=not found)
        except OSError:  # it then fails alone, with its reason
            files, found = [], [folder]
        sources += found
        others += sorted(set(files) - set(found))
    links_first = sorted(sources, key=lambda source: not source.is_symlink())
    return sorted({real_path(s): s for s in links_first}.values(), key=natural_key), others


def _folders(root: Path, out: Path | None) -> Iterator[Path]:
    """Each folder once, under its own name rather than that of a link to it."""
    seen, pending = {real_path(out or root)} - {real_path(root)}, deque([root])
    while pending:
        folder = pending.popleft()
        above = real_path(folder) in real_path(root).parents
        if above or real_path(folder) in seen:
            continue
        seen.add(real_path(folder))
        yield folder
        with suppress(OSError):  # which `_scan` reports
            for inner in sorted(folder.iterdir()):
                hidden = inner.name.startswith((".", "__")) or inner.suffix == ".corrections"
                if inner.is_dir() and not hidden:
                    (pending.append if inner.is_symlink() else pending.appendleft)(inner)


def _is_video(file: Path) -> bool:
    ours = file.stem.endswith("_contours") and file.with_name(f"{file.stem[:-9]}.nc").exists()
    return file.suffix.lower() in video.SUFFIXES and not ours


def _is_array(file: Path) -> bool:
    known = (
        file.suffix.lower() in matrices.SUFFIXES or volumes.is_nifti(file) or images.is_stack(file)
    )
    return known and not _NO_RECORDING.search(stem_of(file))


def _series_in(folder: Path, files: list[Path], *, alone: bool) -> list[Path]:
    """The folder, if its files are the frames of one recording; or its multi-frame DICOM files."""
    if dicoms := list(filter(dicom.is_dicom, files)):
        if recordings := dicom.multiframe_recordings(folder, dicoms):
            return recordings
        return [folder] if alone or len(dicoms) >= LEAST_SERIES else []
    pictures = images.images_in(folder)
    numbered = len(images.series_names(pictures)) < len(pictures)
    return [folder] if numbered and (alone or len(pictures) >= LEAST_SERIES) else []


def _paired(
    sources: list[Path], others: list[Path], options: Options, spare: list[Path]
) -> dict[Path, Recording]:
    """A label or sound file goes to the recording with its name and, but for kinds, its folders."""
    keys = set(map(_key, sources))
    paired: dict[Path, dict[str, Any]] = {source: {} for source in sources}
    for option, suffixes in _COMPANIONS.items():
        ranks = [suffix.lower() for suffix in suffixes]
        candidates: dict[tuple[str, ...], list[Path]] = {}
        for file in (file for file in others if file.suffix.lower() in ranks):
            candidates.setdefault(_key(file), []).append(file)
        spare += [
            f
            for key in candidates.keys() - keys
            for f in candidates[key]
            if f.suffix.lower() not in spreadsheet.SUFFIXES
        ]
        for source in sources:
            files = {
                f: (ranks.index(f.suffix.lower()), f.parent != source.parent)
                for f in candidates.get(_key(source), ())
            }
            best = [file for file, rank in files.items() if rank == min(files.values())]
            beside = (source.parent / (stem_of(source) + suffix) for suffix in suffixes)
            if len(best) > 1:
                spare += best
            # One that lies beside it is found later, where a stray table cannot stop the run.
            elif best and best[0] not in beside and not getattr(options, option):
                paired[source][f"paired_{option}"] = best[0]
    spare.sort()
    return {
        file: Recording("", file, replace(options, **paired[file]), unset=PAIRED)
        for file in sources
    }


def _key(path: Path) -> tuple[str, ...]:
    folders = (_KINDS.sub("", _folded(part)).strip("_- ") for part in _absolute(path).parent.parts)
    return *filter(None, folders), re.sub(r"_(video|audio|text)$", "", _folded(stem_of(path)))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _common(folders: Sequence[Path]) -> Path:
    """The deepest folder that holds them all. Folders on different Windows drives have none."""
    first, *others = map(_absolute, folders)
    holders = (f for f in (first, *first.parents) if all(o.is_relative_to(f) for o in others))
    return next(holders, Path())


def _below(folder: Path, top: Path) -> list[str]:
    """The names from `top` down to `folder`. If it lies elsewhere, its drive comes first."""
    if folder.is_relative_to(top):
        return list(folder.relative_to(top).parts)
    return [*re.findall(r"\w+", folder.anchor), *folder.parts[1:]]


def _absolute(path: Path) -> Path:
    """Without following links, whose targets may have other names."""
    return Path(os.path.abspath(path))  # noqa: PTH100
