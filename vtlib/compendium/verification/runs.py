"""A reviewer's run, result by result beside the published run of that profile."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vtlib.compendium import files, provenance
from vtlib.compendium.layout import MANIFEST, VALUES, Compendium
from vtlib.compendium.profiles import read_profile
from vtlib.compendium.publishing import corpora_of, published_folder
from vtlib.compendium.runner import run_changes
from vtlib.compendium.verification.agreement import (
    Tolerance,
    Verdict,
    agreement,
    read_tolerances,
    tolerance_for,
)
from vtlib.corpora.registry import CORPORA


class Result(NamedTuple):
    name: str
    """``notebook/file``, or ``notebook/value``."""
    verdict: Verdict
    numbers: int
    detail: str
    tolerance: Tolerance
    row: dict[str, Any] | None
    """Its row of the index. A value has none."""
    published: pd.DataFrame
    own: pd.DataFrame


class Findings(NamedTuple):
    results: list[Result]
    problems: list[str]
    notes: list[str]
    """What was not compared, and why."""


def compare_run(compendium: Compendium, profile: str, *, whole: bool) -> Findings:
    """A `whole` run must have every notebook."""
    parameters, run = read_profile(compendium, profile), compendium.run(profile)
    rules, found = read_tolerances(compendium.paper / "tolerances.toml"), Findings([], [], [])
    not_run, not_fetched = [], set()
    for notebook in compendium.notebooks():
        stem = notebook.stem
        published, own = published_folder(compendium, profile) / stem, run.generated / stem
        changed = run_changes(run, notebook, parameters[stem])
        if changed is None:
            if run.unfinished(stem).exists():
                found.problems.append(
                    f"{profile}, {stem}: did not finish. See {run.unfinished(stem)}"
                )
            elif whole:
                found.problems.append(f"{profile}, {stem}: not run")
            else:
                not_run.append(stem)
            continue
        if changed := provenance.apart_from_corpora(changed):
            found.problems.append(
                f"{profile}, {stem}: {provenance.summary(changed)} since your run. "
                f"Run: vtlib reproduce --profile {profile}"
            )
        if extra := corpora_of(own) - corpora_of(published):
            found.notes.append(f"Not compared, since you also used {', '.join(extra)}: {stem}.")
            continue
        lacking = corpora_of(published) - corpora_of(own)
        not_fetched |= lacking
        try:
            found.results.extend(_results(published, own, rules, all_corpora=not lacking))
        except (OSError, ValueError) as error:
            found.problems.append(f"{profile}, {stem}: a result cannot be read: {error}")
    for reason, names in (("run", not_run), ("fetched", sorted(not_fetched))):
        if names:
            found.notes.append(f"Not compared, since not {reason}: {', '.join(names)}.")
    return found


def _results(
    published: Path, own: Path, rules: Sequence[Tolerance], *, all_corpora: bool
) -> Iterator[Result]:
    theirs, mine = _tables(published), _tables(own)
    owed = [key for key, (row, _) in theirs.items() if key in mine or _needs_no_corpus(key, row)]
    for key in theirs | mine if all_corpora else owed:
        (row, expected), (_, got) = (t.get(key, (None, pd.DataFrame())) for t in (theirs, mine))
        tolerance = tolerance_for(name := f"{own.name}/{key}", rules)
        yield Result(name, *agreement(expected, got, tolerance), tolerance, row, expected, got)


def _needs_no_corpus(key: str, row: dict[str, Any] | None) -> bool:
    return CORPORA.keys().isdisjoint(row["corpus"].split("+")) if row else "phantom" in key


def _tables(folder: Path) -> dict[str, tuple[dict[str, Any] | None, pd.DataFrame]]:
    """Each table, figure's numbers and value of a notebook, as text."""
    tables: dict[str, tuple[dict[str, Any] | None, pd.DataFrame]] = {}
    for row in files.read_json(folder / MANIFEST)["rows"]:
        if name := Path(row["file"] if row["kind"] == "table" else row["data"]).name:
            tables[name] = row, pd.read_csv(folder / name, dtype=object, keep_default_na=False)
    for name, value in files.read_json(folder / VALUES).items():
        tables[name] = None, pd.DataFrame({"value": [str(value)]}, dtype=object)
    return tables
