"""Typesetting the paper from a run's results, or from the published ones."""

import json
import shutil
import tempfile
from pathlib import Path

import typst

from vtlib.compendium import files, literature
from vtlib.compendium.index import INDEX, finished_notebooks, index_text
from vtlib.compendium.layout import Compendium
from vtlib.compendium.runner import current_notebooks
from vtlib.schema import InputError


def build_paper(compendium: Compendium, profile: str | None = None) -> tuple[Path, bool]:
    """Build the PDF from the run of `profile`, or from the published results if it is None.

    A chapter whose notebook has no up-to-date results is left out, and the paper says so.
    Returns the PDF, and whether it differs from the one that was there.
    """
    if profile is None:
        generated, pdf = compendium.generated, compendium.derived / "paper.pdf"
        stems = finished_notebooks(generated)
    else:
        generated, pdf = compendium.run(profile).generated, compendium.run(profile).pdf
        stems = current_notebooks(compendium, profile)
    if not stems:
        raise InputError(
            f"{generated} holds no up-to-date results to build the paper from. "
            f"Run: vtlib reproduce --profile {profile or 'quick'}"
        )
    chapters = [path.stem for path in sorted((compendium.paper / "chapters").glob("*.typ"))]
    inputs = {
        "profile": profile or "full",
        "chapters": json.dumps({stem: stem in stems for stem in chapters}),
    }
    # Typst reads only below one root, so the text and the results are brought together.
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        ignore = shutil.ignore_patterns("generated", "quick")
        shutil.copytree(compendium.paper, root, ignore=ignore, dirs_exist_ok=True)
        shutil.copytree(generated, root / "generated")
        shutil.copy(Path(literature.__file__).with_name("published.csv"), root / "generated")
        files.write(root / "generated" / INDEX, index_text(generated))
        try:
            content = typst.compile(root / "main.typ", sys_inputs=inputs, ignore_system_fonts=True)
        except typst.TypstError as error:
            raise InputError(f"The paper does not build:\n{error.diagnostic}") from error
    if pdf.exists() and pdf.read_bytes() == content:
        return pdf, False
    files.write(pdf, content)
    return pdf, True
