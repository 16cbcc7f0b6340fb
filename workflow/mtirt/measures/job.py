"""Entry points of the measures stage. Paths in the docstrings start at the study's folder.

Everywhere, `ratings` is data/ratings.csv and `codebook` is data/codebook.json.
"""

from pathlib import Path

from mtirt.data.dataset import Dataset, read_own_csv
from mtirt.measures.basic import basic_statistics
from mtirt.measures.criteria import information_criteria
from mtirt.measures.in_sample import in_sample_measures
from mtirt.measures.statistic import write_statistics
from mtirt.measures.style import recovered_iccs, style_statistics
from mtirt.predict.pointwise import CRITERIA
from mtirt.predict.tables import read_converged


def measure_model(
    ratings: Path,
    codebook: Path,
    predictions: Path,
    pointwise: Path,
    diagnostics: Path,
    model: str,
    main_tasks: list[str],
    output: Path,
) -> None:
    """Write one model's row of Table III, in long form.

    Reads: predictions <model>/ratings.csv, pointwise <model>/pointwise.csv,
        diagnostics <model>/diagnostics.json. An empty `main_tasks` means every task.
    Writes: output <model>/measures.csv.
    """
    dataset = Dataset.read(ratings, codebook)
    tasks = main_tasks or [task.name for task in dataset.tasks]
    statistics = information_criteria(
        read_own_csv(pointwise, columns=[*CRITERIA, "pareto_k_limit"]), model
    )
    predicted = read_own_csv(predictions, columns=["task", "rating", "predicted"])
    statistics += in_sample_measures(predicted, tasks, model)
    write_statistics(statistics, _convergence({model: diagnostics}), dataset.simulated, output)


def describe_ratings(ratings: Path, codebook: Path, output: Path) -> None:
    """Write the statistics of every task that need no model.

    Writes: output basic_statistics.csv.
    """
    dataset = Dataset.read(ratings, codebook)
    write_statistics(basic_statistics(dataset), None, dataset.simulated, output)


def measure_style(
    ratings: Path,
    codebook: Path,
    persons: dict[str, Path],
    diagnostics: dict[str, Path],
    recovered_icc: dict[str, Path],
    true_persons: Path | None,
    priors: str,
    output: Path,
) -> None:
    """Write the numbers behind Fig. 2, Fig. 3 and section V-D, for any set of models.

    Reads, for every model of the study: persons <model>/persons.csv,
        diagnostics <model>/diagnostics.json, recovered_icc <model>/recovered_icc.csv;
        and true_persons data/true_persons.csv, or None for real data.
    Writes: output style_statistics.csv.
    """
    dataset = Dataset.read(ratings, codebook)
    estimates = {model: read_own_csv(path) for model, path in persons.items()}
    truth = read_own_csv(true_persons) if true_persons else None
    statistics = style_statistics(dataset, estimates, truth, priors)
    for model, path in recovered_icc.items():
        statistics += recovered_iccs(read_own_csv(path), model, priors)
    write_statistics(statistics, _convergence(diagnostics), dataset.simulated, output)


def _convergence(diagnostics: dict[str, Path]) -> dict[str, bool]:
    return {model: read_converged(path) for model, path in diagnostics.items()}
