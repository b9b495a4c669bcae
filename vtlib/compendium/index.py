"""index.csv: one row for each result of the finished notebooks."""

import csv
import io
from pathlib import Path

from vtlib.compendium import files
from vtlib.compendium.layout import MANIFEST, PROVENANCE

INDEX = "index.csv"
COLUMNS = (
    *("item", "notebook", "corpus", "file", "kind", "data"),
    *("n", "profile", "decimals", "caption", "source"),
)


def finished_notebooks(generated: Path) -> list[str]:
    return sorted(path.parent.name for path in generated.glob(f"*/{PROVENANCE}"))


def index_text(generated: Path) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for stem in finished_notebooks(generated):
        writer.writerows(files.read_json(generated / stem / MANIFEST)["rows"])
    return text.getvalue()


def write_index(generated: Path) -> None:
    files.write(generated / INDEX, index_text(generated))
