"""Entry point of a label study's decide stage."""

from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.job_log import progress
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.decide.comparison import compare_models
from mtirt.labels.decide.mixture import mix_items, rank_for_labelling
from mtirt.labels.decide.recommendation import recommend
from mtirt.labels.decide.tables import class_probabilities, read_diagnostics, read_items, read_table
from mtirt.measures.criteria import has_high_k
from mtirt.own_csv import write_csv
from mtirt.predict.tables import write_flagged


def decide(
    labels: Path,
    codebook: Path,
    model_items: dict[str, Path],
    model_annotators: dict[str, Path],
    pointwise: dict[str, Path],
    diagnostics: dict[str, Path],
    comparison: Path,
    recommendation: Path,
    items: Path,
    annotators: Path,
    needs_label: Path,
    label: str = "",
) -> None:
    """Compare the models, stack them, and write the study's result. `label` starts the message."""
    data = LabelData.read(labels, codebook)
    labelled = data.votes.sum(axis=1) > 0
    left_out = {
        model: read_items(pointwise[model], np.array(data.items, object)[labelled].tolist())
        for model in sorted(pointwise)
    }
    # A prediction that failed must not pass for a perfect one when the rest are summed.
    elpd = pd.DataFrame({model: own["elpd"] for model, own in left_out.items()}).fillna(-np.inf)
    high_k = pd.DataFrame({model: has_high_k(own) for model, own in left_out.items()})
    decision = recommend(elpd, read_diagnostics(diagnostics), data.simulated)

    tables = {model: read_items(path, data.items) for model, path in model_items.items()}
    chosen = mix_items(tables, decision.weights, data.all_classes)
    probabilities = {
        model: class_probabilities(table[labelled], data.all_classes)
        for model, table in (tables | {decision.model: chosen}).items()
    }
    compared = compare_models(elpd, high_k, probabilities, decision)
    write_csv(compared, comparison, float_format="%.10g")
    decision.write(recommendation)

    people = read_table(model_annotators[decision.leading]).drop(columns=["converged", "simulated"])
    for table, model, path in (
        (chosen, decision.model, items),
        (people, decision.leading, annotators),
        (rank_for_labelling(chosen[data.known < 0], data.all_classes), decision.model, needs_label),
    ):
        write_flagged(table.assign(model=model), decision.converged, data.simulated, path)
    say = progress.info if decision.converged else progress.warning
    say("%s%s: %s", label or "Labels", " (simulated)" * data.simulated, decision.reason)
