"""Bayesian search with SMAC (van Leeuwen 2019, section 3.3.4)."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
from ConfigSpace import ConfigurationSpace
from smac import HyperparameterOptimizationFacade, Scenario
from smac.runhistory import TrialValue


def smac_search(
    cost: Callable[..., float],
    limits: Mapping[str, tuple[float, float]],
    defaults: Mapping[str, float],
    *,
    trials: int,
    seed: int = 0,
) -> pd.DataFrame:
    """Minimise ``cost(**parameters)``, starting from `defaults`. Returns a row for each trial.

    Integer limits make an integer parameter. A search repeats only if PYTHONHASHSEED is fixed too.
    """
    space = ConfigurationSpace(seed=seed, space=dict(limits))
    for name, value in defaults.items():
        space[name].default_value = value
    rows = []
    # SMAC asks on stdin what to do with a folder that holds another run.
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            space,
            output_directory=Path(folder),
            deterministic=True,
            n_trials=trials,
            use_default_config=True,
            seed=seed,
        )
        smac = HyperparameterOptimizationFacade(scenario, logging_level=False)
        # Asking and telling, because SMAC's own loop hides the exceptions of `cost`.
        for _ in range(trials):
            trial = smac.ask()
            parameters = {name: type(low)(trial.config[name]) for name, (low, _) in limits.items()}
            rows.append({**parameters, "cost": float(cost(**parameters))})
            smac.tell(trial, TrialValue(rows[-1]["cost"]), save=False)
    return pd.DataFrame(rows).rename_axis("trial")
