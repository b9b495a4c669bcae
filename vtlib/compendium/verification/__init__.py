"""`verify`: do the published results belong to this code, and does your run agree with them?"""

from collections import Counter
from collections.abc import Callable

from vtlib.compendium.index import finished_notebooks
from vtlib.compendium.layout import Compendium
from vtlib.compendium.publishing import PROFILES, published_folder
from vtlib.compendium.verification.agreement import Verdict
from vtlib.compendium.verification.integrity import changed_inputs, changed_publication
from vtlib.compendium.verification.page import write_page
from vtlib.compendium.verification.runs import compare_run
from vtlib.fingerprint import PACKAGE
from vtlib.schema import InputError


def verify(compendium: Compendium, profile: str | None, *, say: Callable[[str], None]) -> None:
    """Raise an error that names each problem. Without `profile`, compare whichever runs exist."""
    stems = finished_notebooks(compendium.generated)
    if not stems:
        raise InputError(f"There is nothing to verify: {compendium.generated} holds no results.")
    if (code := compendium.source / "vtlib").is_dir() and not code.samefile(PACKAGE):
        raise InputError(
            f"This vtlib runs from {PACKAGE}, and so cannot vouch for {code}. Run: make verify"
        )
    published = [name for name in PROFILES if published_folder(compendium, name).is_dir()]
    if profile is not None and profile not in published:
        raise InputError(
            f"No results of '{profile}' are published, so there is nothing to compare it with. "
            f"Run and verify {' or '.join(published)}."
        )
    checked, problems = changed_inputs()
    problems += [line for name in published for line in changed_publication(compendium, name)]
    if not problems:
        say(
            f"The published results of {', '.join(stems)} are unaltered, and were made by this "
            f"code with these parameters. {checked:,} fetched files have their checksums."
        )
    runs = [name for name in published if any(compendium.run(name).notebooks.glob("*.ipynb"))]
    for name in [profile] if profile else runs:
        problems += _compare(compendium, name, say, whole=profile is not None)
    if problems:
        raise InputError("\n  ".join(["The results are not verified:", *problems]))
    if not runs:
        say(
            f"Only hashes were compared, since you have no run of {' or '.join(published)}. "
            "To check the numbers, run `vtlib reproduce`, and verify again."
        )


def _compare(
    compendium: Compendium, profile: str, say: Callable[[str], None], *, whole: bool
) -> list[str]:
    found = compare_run(compendium, profile, whole=whole)
    judged = [result for result in found.results if result.verdict != Verdict.SHOWN]
    if not any(result.numbers for result in judged):
        return [
            *found.problems,
            *found.notes,
            f"Nothing of your run of {profile} could be compared. "
            f"Run: vtlib reproduce --profile {profile}",
        ]
    counts = Counter(result.verdict for result in found.results)
    summary = (
        f"Your run of {profile}, against the published one: {len(found.results)} tables, figures "
        f"and values, with {sum(result.numbers for result in found.results):,} numbers. "
        + ", ".join(f"{verdict}: {counts[verdict]}" for verdict in Verdict).capitalize()
        + "."
    )
    page = write_page(compendium, profile, found, summary)
    for line in (summary, *found.notes, f"Side by side: {page}"):
        say(line)
    return found.problems + [
        f"{profile}, {result.name}: {result.detail}"
        for result in found.results
        if result.verdict == Verdict.DIFFERENT
    ]
