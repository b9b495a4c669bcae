"""Where the compendium's sources and runs are."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vtlib.corpora.store import home
from vtlib.schema import InputError

RUN_VARIABLE = "VTLIB_RUN"  # how the runner tells a notebook where to write
THIRD_PARTY = "third-party"  # a cell tag, and a key of an output's metadata
MANIFEST = "manifest.json"
PROVENANCE = "provenance.json"
VALUES = "values.json"
BUNDLE = Path(__file__).parents[1] / "bundle"  # the wheel's copy of notebooks/ and paper/


@dataclass(frozen=True)
class Run:
    """The folder of one profile's results."""

    folder: Path

    @property
    def profile(self) -> str:
        return self.folder.name

    @property
    def notebooks(self) -> Path:
        return self.folder / "notebooks"

    def unfinished(self, stem: str) -> Path:
        """A notebook while it runs, and after it has failed."""
        return self.notebooks / f"{stem}.unfinished.ipynb"

    @property
    def generated(self) -> Path:
        return self.folder / "generated"

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def pdf(self) -> Path:
        return self.folder / "paper.pdf"


@dataclass(frozen=True)
class Compendium:
    """`source` holds notebooks/ and paper/, and `derived` holds a run for each profile."""

    source: Path
    derived: Path

    @classmethod
    def find(cls) -> "Compendium":
        root = home()
        source = root if (root / "notebooks" / "profiles").is_dir() else BUNDLE
        return cls(source, root / "data" / "derived")

    @property
    def profiles(self) -> Path:
        return self.source / "notebooks" / "profiles"

    @property
    def paper(self) -> Path:
        return self.source / "paper"

    @property
    def generated(self) -> Path:
        return self.paper / "generated"

    def run(self, profile: str) -> Run:
        return Run(self.derived / profile)

    def notebooks(self, names: Sequence[str] = ()) -> list[Path]:
        """The numbered notebooks in order: all, or those named by a path, a stem or its start."""
        every = sorted((self.source / "notebooks").glob("[0-9]*.ipynb"))
        starts = tuple(Path(name).stem for name in names)
        for start in starts:
            if not any(path.stem.startswith(start) for path in every):
                stems = ", ".join(path.stem for path in every)
                raise InputError(f"There is no notebook '{start}'. Choose from: {stems}.")
        return [path for path in every if not starts or path.stem.startswith(starts)]
