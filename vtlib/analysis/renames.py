"""Results follow a recording that was renamed or moved within its folder or manifest."""

from contextlib import suppress
from pathlib import Path

from vtlib.analysis.corrections import corrections_folder
from vtlib.analysis.discovery import Job
from vtlib.analysis.single import overlay_path
from vtlib.io.netcdf import open_results
from vtlib.io.recording import digest_of_files, open_stack
from vtlib.schema import InputError


def follow_renames(jobs: list[Job], out: Path) -> list[str]:
    """Move such results, with their corrections, to their new names. Returns the old names."""
    expected = {out / f"{job.name}.nc" for job in jobs}
    new = [j for j in jobs if j.options.listed_in and not (out / f"{j.name}.nc").exists()]
    orphans = {}
    for path in sorted(set(out.rglob("[!.]*.nc")) - expected) if new else ():
        with suppress(OSError, KeyError), open_results(path) as result:
            if path.parent.name != "replaced":
                orphans[result.attrs["listed_in_sha256"], result.attrs["source_sha256"]] = path
    moved = []
    for job in new if orphans else ():
        with suppress(InputError):  # which the job itself will tell
            stack = open_stack(job.source, axes=job.options.axes, variable=job.options.variable)
            if old := orphans.pop((job.options.listed_in, digest_of_files(stack.files)), None):
                _move(old, out / f"{job.name}.nc")
                moved.append(old.relative_to(out).as_posix().removesuffix(".nc"))
    return moved


def _move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    for beside in (corrections_folder, overlay_path):
        if beside(old).exists() and not beside(new).exists():
            beside(old).rename(beside(new))
    old.rename(new)
