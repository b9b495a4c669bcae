"""verification.html: the published tables and figures beside those of a reviewer's run."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from vtlib.compendium import files
from vtlib.compendium.layout import Compendium
from vtlib.compendium.verification.agreement import Verdict
from vtlib.compendium.verification.runs import Findings


def write_page(compendium: Compendium, profile: str, found: Findings, summary: str) -> Path:
    """One file, with its pictures inside, so that it can go with a review."""
    run = compendium.run(profile)
    templates = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    html = templates.get_template("page.html.jinja").render(
        profile=profile,
        summary=summary,
        found=found,
        different=[result for result in found.results if result.verdict == Verdict.DIFFERENT],
        pictures=lambda file: [_picture(f / file) for f in (compendium.generated, run.generated)],
    )
    files.write(page := run.folder / "verification.html", html)
    return page


def _picture(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode() if path.is_file() else ""
