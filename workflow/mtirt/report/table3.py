"""The content of Table III, shared by its CSV, Markdown and LaTeX forms."""

import pandas as pd

from mtirt.errors import InputError
from mtirt.measures.criteria import HIGH_P_WAIC
from mtirt.measures.in_sample import TASK_MEASURES
from mtirt.report.number_format import fixed

COUNTS = ("pareto_k_high", "pareto_k_above_1", "pareto_k_undefined", "p_waic_high")
DIAGNOSTICS = ("p_waic", "p_loo", "pareto_k_max", *COUNTS)
NOT_CONVERGED_MARK = "†"


class Table3:
    def __init__(self, measures: dict[str, pd.DataFrame]) -> None:
        """`measures` maps each model to its measures.csv."""
        self._long = pd.concat(measures.values(), ignore_index=True)
        self._rows = self._long.set_index(["model", "task", "statistic"]).to_dict("index")
        self.models = list(measures)
        self.tasks = [task for task in self._long["task"].unique() if task]
        self.converged = {model: bool(rows["converged"].all()) for model, rows in measures.items()}
        self.simulated = bool(self._long["simulated"].any())

    @property
    def title(self) -> str:
        return "Predictive performance of the models" + (" (simulated data)" * self.simulated)

    def wide(self) -> pd.DataFrame:
        for task in self.tasks:
            if f"{task}_cohen" in self.tasks:
                raise InputError(
                    f"table3.csv: the main tasks {task!r} and {task + '_cohen'!r} would share the "
                    f"column {task + '_cohen_kappa'!r}. Rename one of them."
                )
        table = pd.DataFrame([self._wide_row(model) for model in self.models])
        return table.astype(dict.fromkeys(COUNTS, int))

    def model_label(self, model: str) -> str:
        return model if self.converged[model] else model + NOT_CONVERGED_MARK

    def criteria_cells(self, model: str) -> list[str]:
        """WAIC, its SE, LOO, its SE, and the count of high Pareto k."""
        numbers = [*self._criteria(model).values(), self._value(model, "pareto_k_high")]
        return [fixed(number, 0) for number in numbers]

    def task_cells(self, model: str, task: str) -> list[str]:
        return [fixed(self._value(model, name, task), 3) for name in TASK_MEASURES]

    def notes(self, task_labels: dict[str, str]) -> list[str]:
        """Plain sentences to print below a table of the tasks in `task_labels`."""
        notes = [
            "WAIC and LOO (PSIS) cover all tasks, on the deviance scale; lower is better.",
            "The measures per task are in-sample: they compare the ratings that were fitted with "
            "their predictions. Agree is percent agreement as a share (the kappa of Kumano & "
            "Nomura, 2019), and ICC is ICC(2,1).",
        ]
        if self.simulated:
            notes.insert(0, "The data are simulated.")
        if not all(self.converged.values()):
            notes.append(f"{NOT_CONVERGED_MARK} Not converged: do not rely on these rows.")
        if models := self._models_with("pareto_k_high"):
            notes.append(f"High Pareto k makes LOO unreliable for some ratings in {models}.")
        if models := self._models_with("pareto_k_undefined"):
            notes.append(f"Pareto k could not be estimated for some ratings in {models}.")
        if models := self._models_with("p_waic_high"):
            notes.append(
                f"Some ratings have a WAIC penalty above {HIGH_P_WAIC} in {models}; prefer LOO."
            )
        shown = self._long["task"].isin(["", *task_labels])
        absent = self._long[shown & self._long["value"].isna()]
        for (task, why), rows in absent.groupby(["task", "note"], sort=False):
            names, models = (", ".join(rows[column].unique()) for column in ("statistic", "model"))
            where = f" in {task_labels[task]}" if task else ""
            notes.append(f"No {names}{where} for {models}: {why}.")
        return notes

    def _value(self, model: str, statistic: str, task: str = "") -> float:
        return self._rows[model, task, statistic]["value"]

    def _criteria(self, model: str) -> dict[str, float]:
        return {
            name + suffix: self._rows[model, "", name][column]
            for name in ("waic", "loo")
            for suffix, column in (("", "value"), ("_se", "se"))
        }

    def _models_with(self, count: str) -> str:
        return ", ".join(model for model in self.models if self._value(model, count))

    def _wide_row(self, model: str) -> dict[str, object]:
        absent = self._long[(self._long["model"] == model) & self._long["value"].isna()]
        reasons = [
            f"{row.task}{'_' if row.task else ''}{row.statistic}: {row.note}"
            for row in absent.itertuples()
        ]
        return {
            "model": model,
            **self._criteria(model),
            **{
                f"{task}_{name}": self._value(model, name, task)
                for task in self.tasks
                for name in TASK_MEASURES
            },
            **{name: self._value(model, name) for name in DIAGNOSTICS},
            "n_ratings": int(self._rows[model, "", "waic"]["n"]),
            "note": "; ".join(["the measures per task are in-sample", *reasons]),
            "converged": self.converged[model],
            "simulated": self.simulated,
        }
