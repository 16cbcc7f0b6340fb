"""One person parameter of one model and task, as far as the data inform it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class PersonEstimates:
    """Posterior means and SDs, indexed by person, without the `prior_only` rows."""

    model: str
    task: str  # "" for shared style
    mean: pd.Series
    sd: pd.Series
    n_prior_only: int

    @property
    def note(self) -> str:
        if not self.n_prior_only:
            return ""
        where = f"{self.model} in {self.task}" if self.task else self.model
        total = self.n_prior_only + len(self.mean)
        return (
            f"{self.n_prior_only} of {total} persons left out of {where}: their estimate is the "
            "prior alone (no answers, or only two categories)"
        )


def person_estimates(persons: pd.DataFrame, model: str, parameter: str) -> list[PersonEstimates]:
    """Split a persons.csv by task. The list is empty if the model lacks the parameter."""
    rows = persons[persons["parameter"] == parameter].set_index("person")
    estimates = []
    for task, part in rows.groupby(rows["task"].fillna("").to_numpy(), sort=False):
        informed = part[~part["prior_only"].astype(bool)]
        left_out = len(part) - len(informed)
        estimates.append(
            PersonEstimates(model, str(task), informed["mean"], informed["sd"], left_out)
        )
    return estimates
