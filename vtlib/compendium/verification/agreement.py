"""Whether two tables agree within a tolerance."""

import enum
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from vtlib.schema import InputError


class Verdict(enum.StrEnum):
    IDENTICAL = "identical"
    CLOSE = "within tolerance"
    SHOWN = "only shown"
    DIFFERENT = "different"


class Tolerance(NamedTuple):
    """A rule of paper/tolerances.toml, which explains the fields."""

    names: Sequence[str]
    reason: str
    absolute: float = 0.0
    relative: float = 0.0
    outliers: float = 0.0
    judged: bool = True

    def __str__(self) -> str:
        parts = [f"{self.absolute:g}"] + [f"{self.relative:.0%}"] * bool(self.relative)
        share = f", for {1 - self.outliers:.0%} of the numbers" * bool(self.outliers)
        return f"± {' + '.join(parts)}{share}" if self.judged else "none"


def read_tolerances(path: Path) -> list[Tolerance]:
    try:
        rules = tomllib.loads(path.read_text(encoding="utf-8"))["rule"]
        return [Tolerance(**rule | {"names": rule["names"].split()}) for rule in rules]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{path} has a rule that is not as its header says: {error}") from error


def tolerance_for(name: str, rules: Sequence[Tolerance]) -> Tolerance:
    fitting = (rule for rule in rules if any(fnmatchcase(name, each) for each in rule.names))
    return next(fitting, Tolerance((), "No rule names it, so it must be exact."))


def agreement(
    published: pd.DataFrame, own: pd.DataFrame, tolerance: Tolerance
) -> tuple[Verdict, int, str]:
    """For tables of text: the verdict, the count of published numbers, and the worst cell.

    Columns are matched by name and rows by place. A cell that only one has is a difference.
    """
    if published.empty != own.empty:
        return Verdict.DIFFERENT, 0, "your run lacks it" if own.empty else "it is not published"
    published, own = (table.astype(object).fillna("") for table in published.align(own))
    theirs, mine = (
        pd.to_numeric(table.to_numpy().ravel(), errors="coerce") for table in (published, own)
    )
    count, unequal = int(np.isfinite(theirs).sum()), (published != own).to_numpy().ravel()
    if not unequal.any():
        return Verdict.IDENTICAL, count, ""
    allowed = tolerance.absolute + tolerance.relative * abs(theirs) + 1e-12
    excess = np.where(unequal, np.nan_to_num(abs(mine - theirs) / allowed, nan=np.inf), 0)
    row, column = np.unravel_index(excess.argmax(), published.shape)
    detail = (
        f"{own.iat[row, column] or 'nothing'} against {published.iat[row, column] or 'nothing'}"
    )
    if excess.size > 1:
        detail += f" in line {row + 2}, column '{published.columns[column]}'"
    if not tolerance.judged:
        return Verdict.SHOWN, count, detail
    if (beyond := int((excess > 1).sum())) <= tolerance.outliers * count:
        return Verdict.CLOSE, count, detail
    others = f", and {beyond - 1} more" * (beyond > 1)
    return Verdict.DIFFERENT, count, f"{detail}{others}; the tolerance is {tolerance}"
