"""The recommendation, its evidence and its caveats, in plain words."""

import pandas as pd

from mtirt.core.text import list_some
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import link_caution
from mtirt.ratings.decide.comparison import OVERALL, ranked_models
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.decide.transfer import SMALLEST_GAIN, median_raters
from mtirt.ratings.model import MODELS
from mtirt.render.blocks import Block, Bullets, Heading, Notice, Paragraph, Table, text_then_numbers
from mtirt.render.markup import markdown
from mtirt.render.wording import fixed, with_se
from mtirt.sampling.psis import STANDARD_ERRORS

_FEW_RATERS = 5
_MANY_HIGH_K = 0.01  # of the answers
PRIORS_ZERO = (
    "With the “paper” priors, “no style” is the priors' zero and not the average person, so a "
    "correction can move everyone in the same way."
)


def caveats(
    dataset: Dataset,
    decision: Recommendation,
    comparison: pd.DataFrame,
    transfer: pd.DataFrame,
    priors: str,
) -> list[str]:
    found = _of_models(comparison, decision.examined)
    if len(transfer):
        found += _of_transfer(transfer[transfer["task"] != OVERALL], dataset)
    if unlinked := link_caution(dataset):
        found.append(unlinked)
    if priors == "paper" and MODELS[decision.examined].has_style:
        found.append(PRIORS_ZERO)
    if decision.model:
        found.append(
            "The correction assumes that style moves an answer without changing its rank in the "
            "person's distribution. No data can test this."
        )
        found.append(
            "A model that predicts better need not make raters agree more. correction_summary.csv "
            "gives how far the ratings moved, and the agreement before and after."
        )
    return found


def is_clearly_beaten(row: pd.Series) -> bool:
    """`row` is a model's in the comparison. The score of a fit that failed shows nothing."""
    return bool(row["converged"] and -row["elpd_diff"] > STANDARD_ERRORS * row["se_diff"])


def has_unreliable_loo(row: pd.Series) -> bool:
    return bool(row["pareto_k_high"] > _MANY_HIGH_K * row["n_answers"])


def _of_models(comparison: pd.DataFrame, examined: str) -> list[str]:
    overall = comparison[comparison["task"] == OVERALL].set_index("model")
    row, found = overall.loc[examined], []
    if is_clearly_beaten(row):
        rival = MODELS[row["reference"]]
        kind = ""
        if not rival.has_style:
            kind = ", which has no style,"
        elif not rival.multitask:
            kind = ", which gives each task its own style,"
        found.append(
            f"{rival.name}{kind} predicts clearly better than {examined}: by "
            f"{-row['elpd_diff']:,.1f} in elpd (SE {row['se_diff']:,.1f})."
        )
    failed = [model for model, converged in ranked_models(comparison).items() if not converged]
    if len(failed) == len(overall):
        found.append("No fit converged, so no model's score can be relied on.")
    elif failed:
        found.append(f"Did not converge, and so ranked last: {', '.join(failed)}.")
    if has_unreliable_loo(row):
        found.append(
            f"In {examined}, Pareto k is high for {row['pareto_k_high']:,} of "
            f"{row['n_answers']:,} answers, so its LOO is unreliable. Set folds to cross-validate."
        )
    return found


def _of_transfer(by_task: pd.DataFrame, dataset: Dataset) -> list[str]:
    found = []
    if harmed := list(by_task.loc[by_task["harmed"], "task"]):
        found.append(
            f"Style from the other tasks makes the prediction of {list_some(harmed)} clearly "
            "worse, so a shared correction may distort those ratings."
        )
    if len(by_task) > 1 and (weak := list(by_task.loc[by_task["low_power"], "task"])):
        found.append(
            f"The test has little power for {list_some(weak)}: the other tasks say too little "
            "about style, or too few persons answered them, for a shared style to show reliably."
        )
    raters = zip(dataset.tasks, median_raters(dataset), strict=True)
    if sparse := [task.name for task, count in raters if 0 < count < _FEW_RATERS]:
        found.append(
            f"Most items of {list_some(sparse)} have fewer than {_FEW_RATERS} raters. The test "
            "treats items as known, but these were fitted to the very answers that it scores."
        )
    return found


def recommendation_markdown(
    dataset: Dataset,
    decision: Recommendation,
    comparison: pd.DataFrame,
    transfer: pd.DataFrame,
    reliability: pd.DataFrame | None,
    priors: str,
) -> str:
    blocks: list[Block] = [Notice("These data are simulated.")] if decision.simulated else []
    blocks.append(Paragraph(decision.reason))
    if len(transfer):
        blocks += _transfer_section(transfer)
        if reliability is not None:
            blocks += _reliability_section(reliability)
    blocks += _comparison_section(comparison[comparison["task"] == OVERALL])
    if found := caveats(dataset, decision, comparison, transfer, priors):
        blocks += [Heading("Caveats"), Bullets(found)]
    return markdown("Should these ratings be corrected?", blocks)


def _transfer_section(transfer: pd.DataFrame) -> list[Block]:
    header = ["Task", "Verdict", "Gain from other tasks (SE)", "Per answer", "Own gain per answer"]
    rows = [
        [
            row.task or "(all tasks)",
            row.verdict,
            with_se(row.gain, row.gain_se, 1),
            fixed(row.gain_per_answer, 3),
            fixed(row.own_gain_per_answer, 3),
        ]
        for row in transfer.itertuples()
    ]
    return [
        Heading("Is style shared between tasks?"),
        Paragraph(
            f"Under {transfer['model'].iloc[0]}, each person's style was learned on the other "
            "tasks and used to predict this one. A gain is the rise in log predictive density over "
            f"giving everyone the same style. It counts if it exceeds {STANDARD_ERRORS} SEs and "
            f"{SMALLEST_GAIN} an answer. The own gain uses the task itself, and shows whether "
            'there is any style. "Not tested" means that the data cannot tell.'
        ),
        Table("", text_then_numbers(header, 2), rows),
    ]


def _reliability_section(reliability: pd.DataFrame) -> list[Block]:
    rows = [
        [
            row.task or "(all tasks)",
            row.parameter,
            fixed(row.sd, 2),
            fixed(row.reliability, 2),
        ]
        for row in reliability[reliability["source"] != "other tasks"].itertuples()
    ]
    return [
        Heading("How well is style measured?"),
        Paragraph(
            "Reliability is the share of a parameter's variance between persons that the answers "
            "reveal, from all tasks together and from each alone."
        ),
        Table("", text_then_numbers(["Task", "Parameter", "SD", "Reliability"], 2), rows),
    ]


def _comparison_section(overall: pd.DataFrame) -> list[Block]:
    rows = [
        [
            row.model + ("" if row.converged else " (did not converge)"),
            "best" if row.model == row.reference else with_se(row.elpd_diff, row.se_diff, 1),
            f"{row.pareto_k_high:,}",
        ]
        for row in overall.itertuples()
    ]
    return [
        Heading("Which model predicts best?"),
        Paragraph(
            "Leave-one-out log predictive density (elpd), against the best model. A difference "
            f"within {STANDARD_ERRORS} SEs could be chance."
        ),
        Table(
            "",
            text_then_numbers(["Model", "Difference (SE)", "Answers with a high Pareto k"]),
            rows,
        ),
    ]
