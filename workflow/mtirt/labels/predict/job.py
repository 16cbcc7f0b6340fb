"""Write everything that follows from one annotator model's posterior."""

from pathlib import Path

import pandas as pd

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.posterior import read_label_posterior
from mtirt.labels.predict.annotators import annotator_tables
from mtirt.labels.predict.items import predict_items
from mtirt.labels.predict.tables import coefficient_table, item_table, prevalence_table
from mtirt.labels.predict.vote_check import vote_check_table
from mtirt.predict.tables import read_converged, write_flagged


def predict_labels(
    labels: Path,
    codebook: Path,
    posterior: Path,
    diagnostics: Path,
    items: Path,
    annotators: Path,
    confusion: Path,
    prevalence: Path,
    pointwise: Path,
    vote_check: Path,
    coefficients: Path,
    seed: int,
) -> None:
    data, draws = LabelData.read(labels, codebook), read_label_posterior(posterior)
    flags = read_converged(diagnostics), data.simulated
    found = predict_items(data, draws, seed)
    by_annotator, by_cell = annotator_tables(data, draws, seed)
    tables = {
        items: item_table(
            data, found.probabilities, found.difficulty, found.alpha, found.value_of_label
        ),
        annotators: by_annotator,
        confusion: by_cell,
        prevalence: prevalence_table(data, draws),
        pointwise: pd.DataFrame(
            {"item": data.items, "elpd": found.elpd, "pareto_k": found.pareto_k}
        ).assign(pareto_k_limit=found.pareto_k_limit),
        vote_check: vote_check_table(data, draws, seed),
        coefficients: coefficient_table(data, draws),
    }
    for path, table in tables.items():
        write_flagged(table, *flags, path)
