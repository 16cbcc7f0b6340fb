"""The files of a rating study, for its targets, `open_study`, the workbook and the captions."""

from mtirt.core.outputs import PAGES, RECOMMENDATION, Output, figure, never
from mtirt.ratings.data.designs import DESIGNS
from mtirt.ratings.settings import RatingsFile, Simulation, Study

_COMPARISON = (
    "Leave-one-out log predictive density (elpd) of each model, less that of the "
    "best, converged models coming first. Higher is better. A difference within two standard "
    "errors of zero could be chance."
)
_VALIDITY = (
    "How well the raw, standardised and corrected scores and the estimates agree "
    "with held-out raters, and with the study's criterion if it has one."
)


def has_own_data(study: Study) -> bool:
    return isinstance(study.source, RatingsFile)


def has_groups(study: Study) -> bool:
    sources = study.source.sources if isinstance(study.source, RatingsFile) else []
    return any("group" in source.columns for source in sources)


def has_covariates(study: Study) -> bool:
    return isinstance(study.source, RatingsFile) and bool(study.source.covariates)


def _of_groups(name: str, about: str, title: str = "") -> Output:
    advice = "`mtirt run` writes it for a study that sets `group`."
    return Output(name, about, title, has_groups, advice=advice)


def has_reference_group(study: Study) -> bool:
    return study.reference_group is not None


def has_criterion(study: Study) -> bool:
    return study.criterion is not None


def has_folds(study: Study) -> bool:
    return bool(study.folds)


def has_fig2(study: Study) -> bool:
    return has_fig3(study) and "GPCM_RSt" in study.models


def has_fig3(study: Study) -> bool:
    return "mtGPCM_RSt" in study.models


def has_paper_design(study: Study) -> bool:
    return (
        isinstance(study.source, Simulation)
        and study.source.design == "paper"
        and study.source.persons in (None, DESIGNS["paper"].persons)
    )


OUTPUTS = [
    Output("data/ratings.csv", "The ratings as they were read or simulated."),
    Output("data/codebook.json", "The tasks with their scales, as the fits used them."),
    Output("data/checks.txt", "The design, and cautions about the data.", possible=has_own_data),
    Output("data/criterion.csv", "The criterion as it was read.", "", has_criterion),
    Output("data/.reference_group_checked", wanted=has_reference_group),
    Output("data/true_persons.csv", "A simulation's true persons.", wanted=never),
    Output("data/true_items.csv", "A simulation's true items.", wanted=never),
    Output("data/true_ratings.csv", "A simulation's true answers.", wanted=never),
    # Each model
    Output("{model}/posterior.nc", "The draws, with named dimensions."),
    Output("{model}/diagnostics.json", "R-hat, ESS, divergences and the sampler's settings."),
    Output("{model}/ratings.csv", "Every answer, with its prediction and its corrected value."),
    Output("{model}/persons.csv", "Each person's trait and style, one parameter a row."),
    Output("{model}/items.csv", "Each item's thresholds and slope, one parameter a row."),
    Output("{model}/notes.md", "The caveats that apply to this model on these data."),
    Output("{model}/measures.csv", "The model's row of Table III, one number a row."),
    Output("{model}/pointwise.csv", "Each answer's share of WAIC and LOO.", wanted=never),
    # The paper's analyses
    Output(
        "table3.csv",
        "WAIC and LOO of each model, on the deviance scale, where lower is better. The measures of "
        "agreement for each main task are in-sample, and so favour models with more parameters.",
        "Table III",
    ),
    Output("table3.md"),
    Output("table3.tex"),
    Output("basic_statistics.csv", "Category shares and agreement."),
    Output("style_statistics.csv", "The numbers behind the paper's figures."),
    *figure(
        "fig2",
        "Fig. 2: single-task against multitask style",
        "Panel (a): for each task, the correlation of its single-task style γ with that of each "
        "other task, and with the multitask γ. The multitask fit includes the task's own answers, "
        "which raises the latter. Panel (b): the posterior SD of γ, averaged over persons.",
        has_fig2,
    ),
    *figure(
        "fig3",
        "Fig. 3: the distribution of style",
        "The persons' posterior means of style γ under mtGPCM_RSt. Higher values mean more "
        "midpoint answers, and lower values more extreme ones. The data do not identify the mean, "
        "so compare persons with each other.",
        has_fig3,
    ),
    Output(
        "published_comparison.csv",
        "The values of Kumano & Nomura (2019) beside those from a simulation of their design. "
        "Their data are not public, so this is no replication.",
        "Published values beside simulated ones",
        has_paper_design,
    ),
    Output("published_comparison.md", possible=has_paper_design),
    # The decision
    Output(RECOMMENDATION, "Whether to correct, with which model, and why."),
    Output("model_comparison.csv", _COMPARISON, "Model comparison"),
    *figure("model_comparison", "Model comparison", _COMPARISON),
    Output(
        "transfer.csv",
        "Whether style learned from a person's other tasks improves the prediction of a task. The "
        "row without a task covers them all, and gives the study's verdict. Without a converged "
        "multitask model there are no rows.",
        "Whether style is shared",
    ),
    Output("style_reliability.csv", "The reliability of each style parameter."),
    Output(
        "cross_validation.csv",
        "Each model's scores on answers that it was not fitted to. They describe new answers by "
        "the same persons to the same items, not new persons or items.",
        "Cross-validation",
        wanted=has_folds,
        advice="Set `folds` in the study, and run again.",
    ),
    Output("cross_validation.md", wanted=has_folds),
    # The scores
    Output(
        "persons.csv",
        "One row a person: each scale's estimate, which is the score to use, and style and flags.",
    ),
    Output("validity.csv", _VALIDITY, "The scores, judged from outside"),
    *figure("validity", "The scores, judged from outside", _VALIDITY),
    Output(
        "corrected.csv",
        "Each rating, corrected. Average the column keyed: it has reversed items turned.",
    ),
    Output(
        "plausible.csv",
        "Plausible data sets: analyse each one, and pool the results by Rubin's rules.",
    ),
    Output(
        "item_means.csv", "One row an item: estimate is the score to use, with its 95% interval."
    ),
    Output(
        "scale_scores.csv", "Each person's scores, one row a scale, with every version's interval."
    ),
    Output(
        "scale_correlations.csv",
        "Correlations between scale scores, with 95% intervals over persons.",
    ),
    Output("scale_reliability.csv", "Each scale's Cronbach's α, and its trait's reliability."),
    Output(
        "norm_correlations.csv",
        "Correlations between the stimuli's norms in two tasks. Report latent.",
    ),
    Output(
        "correction_summary.csv",
        "How far the correction moved the ratings, in scale points, and the inter-rater ICC before "
        "and after. A higher ICC is no proof of a better correction: any shrinkage toward item "
        "means raises it.",
        "How much the ratings changed",
    ),
    *figure(
        "raw_corrected",
        "Raw against corrected",
        "How far the correction moved the answers of each raw rating. If no correction was "
        "applied, the figure says so.",
    ),
    _of_groups(
        "group_contrasts.csv",
        "Each group less the reference group, in scale scores, rates of extreme and midpoint "
        "answers, traits and style. The column version tells raw from corrected. Intervals are "
        "95%. Items are assumed to work alike in all groups. In a model with gamma_scale, "
        "contrasts of parameters depend on the centring.",
        "Group contrasts",
    ),
    _of_groups("group_means.csv", "Each group's mean scores and rates, with 95% intervals."),
    _of_groups("group_tests.csv", "Whether the groups differ at all, in each score and rate."),
    _of_groups("group_pairs.csv", "Every pair of groups, in scale scores."),
    _of_groups("group_item_means.csv", "Each item's mean in each group."),
    _of_groups("dif.csv", "Each item's bias in each group, at equal trait and style.", "Item bias"),
    *figure(
        "group_styles",
        "The groups' styles",
        "How often each group gives extreme, midpoint and agreeing answers, as observed and at "
        "equal trait, with 95% intervals.",
        has_groups,
    ),
    Output(
        "covariate_effects.csv",
        "Each covariate's effect on each trait and style, given the others and the group.",
        "Effects of the covariates",
        has_covariates,
        advice="`mtirt run` writes it for a study that sets `covariates`.",
    ),
    *figure(
        "covariates",
        "Effects of the covariates",
        "Each covariate's effect on each trait and style, with 95% intervals.",
        has_covariates,
    ),
    *figure(
        "groups",
        "Group contrasts",
        "Each group's difference from the reference group in scale scores, before and after "
        "correction, with 95% intervals. group_contrasts.csv has every contrast.",
        has_groups,
    ),
    Output("corrected.xlsx", "The score tables in one workbook."),
    # The checks
    Output("category_curves.csv", "Each category's chance, by response style."),
    *figure(
        "category_curves",
        "Category curves",
        "The probability of each answer against the trait, on a typical item, for an extreme, an "
        "average and a midpoint responder. Where there are no curves, the figure says why.",
    ),
    Output("checks/category_shares.csv", "Observed and predicted shares of each answer."),
    *figure(
        "category_shares",
        "Predictive check: category shares",
        "The share of each answer, as observed and as simulated from the posterior. The model was "
        "fitted to these same answers, so a miss says more than a match.",
    ),
    Output("checks/person_rates.csv", "Each person's extreme and midpoint rates."),
    *figure(
        "person_rates",
        "Predictive check: persons' rates",
        "Each person's rates of extreme and midpoint answers, as observed and as simulated from "
        "the posterior. A model that lacks a style which the persons have predicts too narrow a "
        "spread.",
    ),
    Output("checks/person_fit.csv", "Flags for careless or misfitting raters."),
    Output("checks/item_fit.csv", "Flags for misfitting items."),
    Output("checks/drift.csv", "Whether style changes over the trials, if their order is known."),
    Output("checks/prior_sensitivity.csv", "What other priors would change."),
    Output("checks/summary.md", "What the checks found."),
    *PAGES,
]


def main_tables(has_stimuli: bool) -> dict[str, str]:
    """Name the two tables that README.txt points to."""
    norms = {
        "item_means.csv": "One row an item. Use the column estimate; persons.csv has the persons."
    }
    scores = {"persons.csv": "One row a person. Use each scale's estimate column."}
    answers = {"corrected.csv": "Every answer, corrected for style if the report recommends that."}
    return (norms if has_stimuli else scores) | answers
