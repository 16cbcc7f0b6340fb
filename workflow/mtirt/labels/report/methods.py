"""The methods section of a label study."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mtirt.core.text import counted
from mtirt.labels.calibration import LEAST_SHARED, MOST_COUNTED, MOST_SHARED
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.decide import SMALLEST_WEIGHT, LabelRecommendation
from mtirt.labels.fit.effects import ERROR_ALLOWED
from mtirt.labels.fit.variational import STARTS, TOLERANCE
from mtirt.labels.gold import RECOMMENDED, SMALLEST_PROBABILITY
from mtirt.labels.model import LABEL_MODELS, LabelModel
from mtirt.labels.report.result import LabelResult, count_repeats
from mtirt.render.blocks import Section
from mtirt.render.convergence import FitRecord, sampled_fits, sampling_text
from mtirt.render.methods import (
    assemble_methods,
    best_model_text,
    missing_codes_text,
    simulation_text,
)
from mtirt.render.provenance import Runs, StudyFiles
from mtirt.render.references import DAWID_SKENE, ITEM_DIFFICULTY, LOO, MTIRT, SUBTYPES
from mtirt.render.wording import listing, number, quoted, sentences, was

_MOST_NAMED = 12
_ONE_ABILITY = {
    "ability": "In the ability model, each annotator had one accuracy and erred evenly.",
    "ordinal": "In the ordinal model, errors were expected to grow rarer by a constant factor with "
    "each step from the true class.",
    "subtypes": "In the subtypes model, each class had up to three subtypes of item, with their "
    f"own rows in each confusion matrix, so that annotators could err together ({SUBTYPES}).",
}
_ITEM_TERMS = {
    "binary_irt": (
        "the log odds of a correct label were the annotator's discrimination times the difference "
        "between the item's ease and the annotator's threshold, with a discrimination and a "
        "threshold for each true class"
    ),
    "flattening": (
        "the annotator's probabilities were raised to the power 1/α, with one α for each item, and "
        "normalised"
    ),
    "additive": (
        "an item added a term for each possible label to the annotator's log probabilities, which "
        "were then normalised; these terms summed to zero"
    ),
    "multiplicative": (
        "an item multiplied the annotator's log probabilities by a positive term for each possible "
        "label, and the probabilities were then normalised"
    ),
}


def methods_section(result: LabelResult, study: Mapping[str, Any]) -> Section:
    files, data = result.files, result.data
    # A two-class model may be in the settings and yet not have been fitted.
    fits, runs = sampled_fits(files.diagnostics(list(study["models"]))), Runs.behind(files)
    models = [LABEL_MODELS[fit.model] for fit in fits]
    sampled = [fit for fit in fits if not fit.is_fast]
    any_known = bool((data.known >= 0).any())
    paragraphs = [
        sentences(data_text(data, study["source"]), model_text(models, data)),
        sentences(
            prior_text([LABEL_MODELS[fit.model] for fit in sampled], data, study["prior_scales"]),
            sampling_text(
                sampled, study["sampler"], runs, "annotator", _further_conditions(sampled)
            )
            if sampled
            else "",
            fast_text([fit for fit in fits if fit.is_fast], runs),
        ),
        sentences(
            decision_text(files, fits, any_known),
            gold_text(files, "design" in study["source"], any_known),
        ),
    ]
    return assemble_methods(paragraphs, {fit.model: fit.converged for fit in fits}, runs, study)


def fast_text(fits: list[FitRecord], runs: Runs) -> str:
    if not fits:
        return ""
    names = [fit.model for fit in fits]
    version = listing(runs.fitted_with("mtirt", names))
    return sentences(
        f"{_models(names).capitalize()} {was(len(names))} fitted with mtirt {version} ({MTIRT}) by "
        "variational EM from the vote shares, until the class probabilities changed by less than "
        f"{TOLERANCE} a step on average. Each row of a confusion matrix had a Dirichlet prior.",
        "Where annotators were pooled, its mean and weight were estimated from the data, around "
        "the typical annotator's row or the annotator's own accuracy." * (names != ["dawid_skene"]),
        f"For subtypes that weight was fixed at {LABEL_MODELS['subtypes'].row_weight} labels, and "
        f"{STARTS} random starts were averaged, each without one in {STARTS} of the items, on "
        "which it was then judged." * ("subtypes" in names),
        *(f"{fit.model} did not converge ({fit.reasons})." for fit in fits if not fit.converged),
    )


def _further_conditions(fits: list[FitRecord]) -> str:
    text = "A fit also failed if any chain had the classes switched"
    if summed := [fit.model for fit in fits if fit.number("grid_nodes")]:
        text += (
            f" or, where item difficulty was integrated out over a grid ({listing(summed)}), if "
            f"the grid's error in the log likelihood varied by more than {ERROR_ALLOWED} between "
            "draws"
        )
    return f"{text}."


def data_text(data: LabelData, source: Mapping[str, Any]) -> str:
    by_item = data.votes.sum(axis=1)
    counts = by_item[by_item > 0]
    low, high = int(counts.min()), int(counts.max())
    spread = f"{low:,} to {high:,} labels (median {number(np.median(counts))})"
    repeats = count_repeats(data)
    unlabelled, known = len(by_item) - len(counts), int((data.known >= 0).sum())
    unused = [quoted(name) for name in data.all_classes if name not in data.classes]
    gone = {"annotator": data.n_excluded_annotators, "item": len(data.excluded_items)}
    excluded = [counted(count, noun) for noun, count in gone.items() if count]
    return sentences(
        simulation_text(data.simulated, source),
        f"The data comprised {counted(len(data.item), 'label')} of {counted(len(counts), 'item')} "
        f"by {counted(len(np.unique(data.annotator)), 'annotator')}, in {len(data.classes)} "
        f"classes ({listing(map(quoted, data.classes), _MOST_NAMED)}).",
        f"Each of these items had {counted(low, 'label') if low == high else spread}.",
        f"The labels included {counted(repeats, 'repeat')} of an item by the same annotator; a "
        "repeat counted as another label."
        if repeats
        else "",
        f"{counted(unlabelled, 'further item')} had no label." if unlabelled else "",
        missing_codes_text(data.missing),
        f"Before this, {listing(excluded)} had been excluded." if excluded else "",
        f"The {'class' if len(unused) == 1 else 'classes'} {listing(unused, _MOST_NAMED)} "
        f"{was(len(unused))} never used and {was(len(unused))} left out of the models."
        if unused
        else "",
        f"The true class of {counted(known, 'item')} was known and was fixed in the models."
        if known
        else "",
    )


def model_text(models: list[LabelModel], data: LabelData) -> str:
    difficult = [model.name for model in models if model.has_difficulty]
    pooled = [model.name for model in models if model.pooled]
    size = "one Bayesian model" if len(models) == 1 else f"{len(models)} Bayesian models"
    return sentences(
        f"The items' true classes were inferred with {size} of the annotators "
        f"({listing(model.name for model in models)}), with majority vote as a baseline.",
        f"In the Dawid–Skene model (dawid_skene; {DAWID_SKENE}), each annotator has a confusion "
        "matrix, which gives the probability of each label under each true class, and labels are "
        "independent given that class.",
        f"In the other {'model' if len(pooled) == 1 else 'models'}, the annotators were pooled: "
        "they varied around a typical annotator."
        if pooled
        else "",
        *(_ONE_ABILITY[name] for name in pooled if name in _ONE_ABILITY),
        f"{_models(difficult).capitalize()} let items differ in difficulty ({ITEM_DIFFICULTY})."
        if difficult
        else "",
        *(f"In the {name} model, {_ITEM_TERMS[name]}." for name in difficult),
        _predictors(data.predictor_names, bool(difficult)),
    )


def prior_text(models: list[LabelModel], data: LabelData, priors: Mapping[str, float]) -> str:
    scales = {key: number(value) for key, value in priors.items()}
    names = [model.name for model in models]
    terms = "Other item terms" if "binary_irt" in names else "Item terms"
    on_log = [model.name for model in models if model.exponential]
    spreads = [f"{scales['difficulty']} in the additive model"] if "additive" in names else []
    spreads += [f"{scales['log_difficulty']} in {_models(on_log)} (log scale)"] if on_log else []
    return sentences(
        f"The prevalences had a Dirichlet prior with a count of {scales['prevalence']} for each "
        "class. In dawid_skene, each row of a confusion matrix had a Dirichlet prior with a count "
        f"of {scales['correct']} for the correct label and {scales['wrong']} spread evenly over "
        "the rest.",
        "In sampled, pooled models, annotators' log odds were normal around the typical one's, "
        f"with SDs that had half-normal priors of scale {scales['annotator']}. The typical log "
        f"odds were normal with SD {scales['typical']} around an accuracy of {scales['accuracy']} "
        "and even errors; where the typical correct label led a wrong one by less than 1 in log "
        f"odds, the shortfall had a normal penalty with SD {scales['lead']}."
        if any(model.pooled for model in models)
        else "",
        "In the binary_irt model, ease was normal with SD 1, and log discrimination was pooled "
        "likewise, around zero, with a half-normal prior of scale "
        f"{scales['discrimination']} on its SD."
        if "binary_irt" in names
        else "",
        f"{terms} were normal with an estimated SD, whose half-normal prior had a scale of "
        f"{' and of '.join(spreads)}."
        if spreads
        else "",
        f"The predictors' coefficients were normal with mean 0 and SD {scales['coefficient']}."
        if data.predictor_names and any(model.has_difficulty for model in models)
        else "",
    )


def _models(names: list[str]) -> str:
    return f"the {listing(names)} model{'s' * (len(names) > 1)}"


def _predictors(names: list[str], used: bool) -> str:
    if not (names and used):
        return ""
    noun = "predictor" if len(names) == 1 else "predictors"
    return (
        f"The standardised item {noun} {listing(map(quoted, names), _MOST_NAMED)} shifted the mean "
        "of the items' terms, or of their logarithms where the terms are positive."
    )


def decision_text(files: StudyFiles, fits: list[FitRecord], any_known: bool) -> str:
    advice = LabelRecommendation.read(files.paths["recommendation.json"])
    candidates = [fit for fit in fits if fit.model not in advice.not_converged] or fits
    return sentences(
        _comparison(files, fits, any_known) if fits[1:] else "",
        _weighting(advice, all_used=len(candidates) == len(fits)) if candidates[1:] else "",
        _result(advice),
        "" if advice.converged else "As no fit converged, these labels are unreliable.",
    )


def gold_text(files: StudyFiles, simulated_truth: bool, any_known: bool) -> str:
    if "gold_scores.csv" not in files:
        return ""
    scores = files.table("gold_scores.csv").set_index("model")
    if not (n_items := int(scores.loc[RECOMMENDED, "n_items"])):
        return ""
    truth = "The simulated true classes" if simulated_truth else "Gold labels"
    only = "" if any_known else " only"  # the known labels may be some of the same
    return (
        f"{truth} served{only} to score the results on {counted(n_items, 'item')} whose class the "
        "models had not been given, by accuracy, log loss and Brier score; the scores had no part "
        "in fitting, choosing or weighting the models. A tie shared its credit, and in the log "
        f"loss no probability counted as less than {SMALLEST_PROBABILITY:f}."
    )


def _comparison(files: StudyFiles, fits: list[FitRecord], any_known: bool) -> str:
    table, names = files.table("comparison.csv"), [fit.model for fit in fits]
    hidden = "class and difficulty" if any(LABEL_MODELS[m].items_differ for m in names) else "class"
    return sentences(
        "The models were compared by leave-one-out cross-validation, leaving out all the labels of "
        f"one item at a time, with its {hidden} integrated out.",
        f"Sampled fits used Pareto-smoothed importance sampling ({LOO})."
        * any(not fit.is_fast for fit in fits),
        "Variational fits took the item out of their expected counts."
        * any(fit.is_fast for fit in fits),
        "A known class was left out and predicted along with its item's labels." * any_known,
        best_model_text(table[table["model"].isin(names)], "item"),
    )


def _weighting(advice: LabelRecommendation, all_used: bool) -> str:
    return (
        f"The models{'' if all_used else ' that converged'} were weighted by their geometric mean "
        f"likelihood of a left-out item, and weights below {SMALLEST_WEIGHT} were dropped. A model "
        "was set aside if its share of any class differed from a yardstick's by more than one over "
        "the square root of the number of items; this applied to "
        f"{listing(advice.set_aside) or 'none'}. The yardstick was the best model without "
        "continuous item terms or, of several within 2 SEs, the one nearest to the vote's shares."
    )


def _result(advice: LabelRecommendation) -> str:
    weights = listing(f"{weight:.3f} for {model}" for model, weight in advice.weights.items())
    return sentences(
        f"The final weights were {weights}."
        if len(advice.weights) > 1
        else f"The class probabilities were those of {advice.model}.",
        "To allow for shared errors, each item's probabilities were mixed with the average of "
        "those from each of its labels alone. That average's weight was the Spearman–Brown "
        f"reliability of the errors of up to {MOST_COUNTED} labels (intraclass correlation "
        f"{advice.error_correlation:.3f}), kept between {LEAST_SHARED} and {MOST_SHARED}.",
        f"The probabilities were then raised to the power {advice.power:.2f}, which best suited "
        "the known labels, and normalised." * (advice.power != 1),
        "Each item was given its most probable class, and the annotators' accuracies were taken "
        f"from the {advice.leading} model.",
    )
