"""The figures that the source publications report: for display, never for computation."""

from pathlib import Path

import pandas as pd

from vtlib.schema import InputError


def published(item: str) -> pd.DataFrame:
    """A source's table in long form, with the columns group, row, column, value and sd.

    ``thesis-table-3.4.1`` is by metric (DSC in %, MSD and qHD in mm), region and experiment
    ("1" to "4"); its sd is Table 3.7.3. ``thesis-table-3.7.2`` has a row per parameter, and the
    columns default, lower, upper and each region. A value that is absent or illegible is NaN.
    ``thesis-table-2.4.1`` is by metric, speakers and task. Hebbar's tables are by contour and
    model, and ``liu-table-1`` by translator, speakers and metric.

    Parameters
    ----------
    item
        The table's name, as in ``paper/generated/index.csv``.

    Examples
    --------
    >>> "value" in vtlib.compendium.published("thesis-table-3.4.1")
    True
    """
    table = pd.read_csv(Path(__file__).with_name("published.csv"), index_col="item")
    if item not in table.index:
        raise InputError(f"No figures for {item}. There are: {', '.join(table.index.unique())}.")
    return table.loc[[item]].reset_index(drop=True)
