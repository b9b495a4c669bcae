"""From files, folders and manifests to jobs, each with a name of its own."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

from vtlib.analysis.labelling import LABEL_SUFFIXES, SOUND_SUFFIXES
from vtlib.analysis.plan import Options
from vtlib.io import dicom, images, matrices, video, volumes
from vtlib.io.manifest import Row, read_manifest
from vtlib.io.names import printable, stem_of
from vtlib.io.stack import natural_key, visible_files
from vtlib.schema import InputError

_NO_RECORDING = re.compile(
    r"(^|[\W_])(masks?|tracings?|tracks?|labels?|seg(mentations?)?)\d*$", re.IGNORECASE
)
_COMPANIONS = {"labels": LABEL_SUFFIXES, "audio": SOUND_SUFFIXES}


class Job(NamedTuple):
    name: str
    """The result's path in the output folder, without ``.nc``."""
    source: Path
    options: Options


def find_jobs(inputs: Sequence[Path], options: Options, out: Path) -> tuple[list[Job], list[Path]]:
    """The jobs, and the label and sound files that belong to none."""
    found: dict[str, tuple[Path, Path, Options]] = {}
    spare: list[Path] = []
    for path in inputs:
        if path.suffix.lower() in (".csv", ".tsv") and not path.is_dir():
            own = _listed(path, options)
            root = _common([source.parent for source, _ in own])
        elif path.is_dir() and not _is_series(path):
            sources, others = _scan(path, out)
            if not sources:
                raise InputError(f"{path} holds no recording. docs/formats.md lists the formats.")
            own, root = _paired(sources, others, options, spare), path
        else:
            own, root = [(path, options)], Path(os.path.abspath(path)).parent  # noqa: PTH100
        for source, settings in own:
            found.setdefault(os.path.abspath(source), (source, root, settings))  # noqa: PTH100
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
    top = _common([source.parent for source in sources])

    def choices(source: Path, root: Path) -> list[str]:
        own, shared = (
            Path(os.path.relpath(source.parent, start), stem_of(source)).as_posix()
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
        files = visible_files(folder)
        if folder != root and _is_series(folder):
            sources += [] if _NO_RECORDING.search(folder.name) else [folder]
            continue
        videos = {stem_of(file) for file in files if file.suffix.lower() in video.SUFFIXES}
        for file in files:
            (sources if _is_recording(file, videos) else others).append(file)
    return sorted(sources, key=natural_key), others


def _folders(folder: Path, out: Path) -> Iterator[Path]:
    yield folder
    for inner in folder.iterdir():
        ours = inner.suffix == ".corrections" or inner.resolve() == out.resolve()
        loops = inner.is_symlink() and folder.resolve().is_relative_to(inner.resolve())
        if inner.is_dir() and not (inner.name.startswith((".", "__")) or ours or loops):
            yield from _folders(inner, out)


def _is_recording(file: Path, videos: set[str]) -> bool:
    suffix, stem = file.suffix.lower(), stem_of(file)
    if suffix in video.SUFFIXES:
        return not (stem.endswith("_contours") and file.with_name(f"{stem[:-9]}.nc").exists())
    if _NO_RECORDING.search(stem) or stem in videos:
        return False
    return (
        suffix in matrices.SUFFIXES
        or volumes.is_nifti(file)
        or images.is_stack(file)
        or dicom.is_dicom(file)
    )


def _is_series(folder: Path) -> bool:
    """Whether a folder's files are the frames of one recording."""
    files = visible_files(folder)
    if first := next(filter(dicom.is_dicom, files), None):
        return not dicom.is_multiframe(first)
    pictures = images.images_in(folder)
    numbered = len(images.series_names(pictures)) < len(pictures)
    return numbered and not any(
        _is_recording(file, set()) for file in [pictures[0], *set(files) - set(pictures)]
    )


def _paired(
    sources: list[Path], others: list[Path], options: Options, spare: list[Path]
) -> list[tuple[Path, Options]]:
    """Each label or sound file goes to the nearest recording of its name, if there is just one."""
    namesakes: dict[str, list[Path]] = {}
    for source in sources:
        namesakes.setdefault(_key(source), []).append(source)
    paired: dict[Path, dict[str, Path]] = {source: {} for source in sources}
    for option, suffixes in _COMPANIONS.items():
        ranks = [suffix.lower() for suffix in suffixes]
        claims: dict[Path, list[tuple[int, int, Path]]] = {}
        for file in (file for file in others if file.suffix.lower() in ranks):
            shared = {
                s: len(_common([s.parent, file.parent]).parts)
                for s in namesakes.get(_key(file), ())
            }
            nearest = [source for source, depth in shared.items() if depth == max(shared.values())]
            if len({source.parent for source in nearest}) != 1:
                spare += [file] * (file.suffix.lower() != ".csv")
                continue
            for source in nearest:
                claims.setdefault(source, []).append(
                    (-shared[source], ranks.index(file.suffix.lower()), file)
                )
        for source, files in claims.items():
            best = [file for *rank, file in files if tuple(rank) == min(files)[:2]]
            if len(best) > 1:
                spare += best
            # One that lies beside it is found later, where a stray table cannot stop the run.
            elif best[0] not in (source.parent / (stem_of(source) + s) for s in suffixes):
                paired[source][option] = best[0]
    given = {name: value for name in _COMPANIONS if (value := getattr(options, name))}
    return [(source, replace(options, **(paired[source] | given))) for source in sources]  # type: ignore[arg-type]


def _key(path: Path) -> str:
    return re.sub(r"_(video|audio|text)$", "", _folded(stem_of(path)))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _common(folders: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([os.path.abspath(folder) for folder in folders]))  # noqa: PTH100
