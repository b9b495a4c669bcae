"""From files, folders and manifests to jobs, each with a name of its own."""

import hashlib
import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from vtlib.analysis.labelling import LABEL_SUFFIXES, SOUND_SUFFIXES
from vtlib.analysis.plan import Options
from vtlib.io import dicom, images, matrices, spreadsheet, video, volumes
from vtlib.io.manifest import Row, read_manifest
from vtlib.io.names import printable, stem_of
from vtlib.io.stack import natural_key, visible_files
from vtlib.schema import InputError

_NO_RECORDING = re.compile(
    r"(^|[\W_])(masks?|tracings?|tracks?|labels?|seg(mentations?)?)\d*$", re.IGNORECASE
)
# Folders that sort files by kind. Any other folder may be a speaker or a visit.
_KINDS = re.compile(
    r"(?<![^\W\d_])(avi|mp4|video|movie|dicom|nifti|image|recording|wav|audio|sound|label|trans"
    r"|transcript|transcription|textgrid|praat|annotation|alignment)s?(?![^\W\d_])"
)
LEAST_SERIES = 10  # beside other recordings, fewer images are strays
_COMPANIONS = {"labels": LABEL_SUFFIXES, "audio": SOUND_SUFFIXES}


class Job(NamedTuple):
    name: str
    """The result's path in the output folder, without ``.nc``."""
    source: Path
    options: Options


def find_jobs(inputs: Sequence[Path], options: Options, out: Path) -> tuple[list[Job], list[Path]]:
    """The jobs, and the label and sound files that belong to none."""
    found: dict[Path, tuple[Path, Path, Options]] = {}
    spare: list[Path] = []
    for path in inputs:
        # Its results can follow a rename within it. A hash, since paths often name patients.
        listed = replace(options, listed_in=hashlib.sha256(os.fsencode(_real(path))).hexdigest())
        if path.is_dir():
            sources, others = _scan(path, out)
            if not sources:
                raise InputError(f"{path} holds no recording. docs/formats.md lists the formats.")
            own, root = _paired(sources, others, listed, spare), _absolute(path)
        elif path.suffix.lower() in spreadsheet.SUFFIXES:
            own = _listed(path, listed)
            folders = [source.parent for source, _ in own]
            inside = _common([path.parent, *folders]) == _absolute(path.parent)
            root = _absolute(path.parent) if inside else _common(folders)
        else:
            own, root = [(path, options)], _absolute(path)
        for source, settings in own:
            start = root.parent if _absolute(source) == root else root
            found.setdefault(_real(source), (source, start, settings))
    if len(found) > 1:
        if options.tracing is not None and options.traced_on is None:
            raise InputError("Say which recording was traced, with --traced-on.")
        if options.labels is not None or options.audio is not None:
            raise InputError(
                "--labels and --audio are for one input. Name each file like its video."
            )
    sources, roots, settings = zip(*found.values(), strict=True)  # type: ignore[assignment]
    return list(map(Job, _names(sources, roots), sources, settings)), spare  # type: ignore[call-overload]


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


def _listed(manifest: Path, options: Options) -> list[tuple[Path, Options]]:
    rows = read_manifest(manifest, required=["file"])
    traced = [row for row in rows if row["tracing"]]
    listed = []
    for row in rows:
        given = {f.name: row[f.name] for f in fields(Options) if row.get(f.name) is not None}
        if row["preset"]:
            given = {"pixel_mm": None, "fps": None} | given
        if donor := row if row["tracing"] else _speakers_tracing(row, traced):
            given |= {name: donor[name] for name in ("tracing", "traced_frame")}
            given["traced_on"] = donor["traced_on"] or donor["file"]
            given["traced_layout"] = (
                donor["axes"] or options.axes,
                donor["variable"] or options.variable,
            )
        listed.append((row["file"], replace(options, **given)))
    return listed


def _speakers_tracing(row: Row, traced: list[Row]) -> Row | None:
    """The first one of that speaker, from the same visit if there is one."""
    own = [other for other in traced if row["speaker"] and other["speaker"] == row["speaker"]]
    return min(own, key=lambda other: other["visit"] != row["visit"], default=None)


def _scan(root: Path, out: Path) -> tuple[list[Path], list[Path]]:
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
    return sorted({_real(s): s for s in links_first}.values(), key=natural_key), others


def _folders(root: Path, out: Path) -> Iterator[Path]:
    """Each folder once, under its own name rather than that of a link to it."""
    seen, pending = {_real(out)} - {_real(root)}, deque([root])
    while pending:
        folder = pending.popleft()
        above = _real(folder) in _real(root).parents
        if above or _real(folder) in seen:
            continue
        seen.add(_real(folder))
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
) -> list[tuple[Path, Options]]:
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
                paired[source][option] = best[0]
    spare.sort()
    return [(source, replace(options, **paired[source])) for source in sources]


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


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this raises no error at a link that leads to itself."""
    return Path(os.path.realpath(path))


def _absolute(path: Path) -> Path:
    """Without following links, whose targets may have other names."""
    return Path(os.path.abspath(path))  # noqa: PTH100
