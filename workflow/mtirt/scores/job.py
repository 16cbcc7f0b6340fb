"""Write the corrected ratings and the tables that follow from them."""

from pathlib import Path

from mtirt.data.dataset import Dataset
from mtirt.decide.recommendation import Recommendation
from mtirt.norms.estimate import estimate_norms
from mtirt.predict.correction import RemoveShift
from mtirt.predict.tables import write_flagged
from mtirt.scores.applied import Applied
from mtirt.scores.correlations import norm_correlations, scale_correlations
from mtirt.scores.estimates import fit_scales, with_item_estimates, with_person_estimates
from mtirt.scores.means import item_means, person_scores, scale_scores
from mtirt.scores.movement import correction_summary


def write_scores(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    predictions: dict[str, Path],
    diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    seed: int,
    tables: dict[str, Path],
) -> None:
    """`tables` maps each table's name to its file."""
    dataset = Dataset.read(ratings, codebook)
    advice = Recommendation.read(recommendation)
    applied = Applied.read(
        dataset, advice, posteriors, predictions, diagnostics, remove_shift, seed
    )
    versions, flags = applied.versions, (applied.converged, dataset.simulated)
    write_flagged(applied.corrected_table(), *flags, tables["corrected"])
    write_flagged(applied.plausible_table(), *flags, tables["plausible"])

    scores = {version.name: person_scores(dataset, version) for version in versions}
    norms = estimate_norms(dataset, advice.stimuli)
    scales = fit_scales(dataset, next(v.ratings for v in versions if v.name == "corrected"))
    means, by_scale = item_means(dataset, versions), scale_scores(dataset, scores)
    by_task = {
        "item_means": with_item_estimates(means, dataset, scales, norms, advice.stimuli),
        "scale_scores": with_person_estimates(by_scale, dataset, scales, scores["corrected"]),
        "correction_summary": correction_summary(dataset, versions, applied.written_sets()),
    }
    for name, table in by_task.items():
        write_flagged(table.assign(model=applied.models(table["task"])), *flags, tables[name])
    correlations = scale_correlations(dataset, scores).assign(model=advice.model or "none")
    write_flagged(correlations, *flags, tables["scale_correlations"])
    write_flagged(norm_correlations(means, norms), True, flags[1], tables["norm_correlations"])
