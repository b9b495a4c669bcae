"""A comparison between visits as one self-contained page, with its numbers beside it."""

import base64
import hashlib
import io
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from vtlib.io.atomic import replacing
from vtlib.io.spreadsheet import csv_of
from vtlib.plots.changes import change_figure
from vtlib.schema import InputError
from vtlib.visits.comparison import Comparison


def write_page(
    comparison: Comparison,
    out: str | Path,
    *,
    before: str = "first visit",
    after: str = "second visit",
) -> Path:
    """Write ``comparison.html`` and ``comparison.csv`` in the folder `out`. Returns the page."""
    page = Path(out).expanduser() / "comparison.html"
    if page.parent.is_file():
        raise InputError(f"--out must be a folder, and {page.parent} is a file.")
    table = page.with_suffix(".csv")
    digest = hashlib.sha256(str(list(comparison.visits["sha256"])).encode()).hexdigest()
    signature = f'<meta name="recordings" content="{digest}">'
    taken = [path for path in (page, table) if path.exists()]
    if taken and not (page.exists() and signature.encode() in page.read_bytes()):
        raise InputError(
            f"{taken[0]} exists, and is not about these recordings. "
            "Choose another --out, or delete it."
        )
    picture = io.BytesIO()
    change_figure(comparison.stations, comparison.reference).savefig(picture, format="png", dpi=150)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    html = templates.get_template("page.html.jinja").render(
        c=comparison,
        before=before,
        after=after,
        signature=Markup(signature),
        figure=base64.b64encode(picture.getvalue()).decode(),
    )
    contents = {
        page: html.encode(errors="replace"),
        table: csv_of(comparison.stations.reset_index()),
    }
    for path, content in contents.items():
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    return page
