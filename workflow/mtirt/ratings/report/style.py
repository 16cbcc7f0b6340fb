"""Whether there is a response style, and whether the tasks share it."""

import math

import pandas as pd

from mtirt.ratings.decide.recommendation import (
    FEWEST_RATERS,
    NOT_TESTED,
    ONLY_A_KEPT_SHIFT,
    SHARED,
    TASK_SPECIFIC,
    TOO_SMALL,
)
from mtirt.ratings.decide.transfer import SMALLEST_GAIN, median_raters
from mtirt.ratings.model import MODELS, SHIFT, differ_in_style_alone, style_free_rival
from mtirt.ratings.paper.style import MULTITASK, SINGLE_TASK
from mtirt.ratings.report.results import Results, or_all_tasks, quoted_list, table_of
from mtirt.render.blocks import (
    Answer,
    Block,
    Column,
    Details,
    Heading,
    Paragraph,
    Picture,
    Section,
    Table,
    Tone,
)
from mtirt.render.wording import listing, sentences, with_named_se
from mtirt.sampling.psis import STANDARD_ERRORS

_IN_A_TASK = {
    SHARED: "style is shared in",
    TASK_SPECIFIC: "style is task-specific in",
    TOO_SMALL: "style is too small to matter in",
    NOT_TESTED: "the data cannot tell for",
}
_OTHERS, _OWN = "Style from the other tasks", "The task's own style"
_GAINS = {
    "task": Column("Task"),
    "verdict": Column("Verdict"),
    "gain": Column("Gain", 1, group=_OTHERS),
    "gain_se": Column("SE", 1, group=_OTHERS),
    "gain_per_answer": Column("Per answer", 4, group=_OTHERS),
    "gain_if_shared": Column("If all shared", 1, group=_OTHERS),
    "own_gain": Column("Gain", 1, group=_OWN),
    "own_gain_se": Column("SE", 1, group=_OWN),
    "own_gain_per_answer": Column("Per answer", 4, group=_OWN),
}
_RELIABILITY = {
    "parameter": Column("Parameter"),
    "n_persons": Column("Persons", 0),
    "sd": Column("SD", 2),
    "reliability": Column("Reliability", 2),
}


def style_answer(results: Results) -> Answer:
    answer = {SHARED: _shared, TASK_SPECIFIC: _task_specific, TOO_SMALL: _too_small}
    headline, detail = answer.get(results.decision.verdict, _cannot_tell)(results)
    exceptions = _exceptions(results.transfer)
    doubtful = results.decision.verdict == NOT_TESTED or _harmed(results.transfer)
    tone: Tone = "caution" if doubtful else "neutral"
    question = "Is there a response style, and is it shared across tasks?"
    return Answer(question, headline, sentences(detail, exceptions), tone, "style")


def _shared(results: Results) -> tuple[str, str]:
    row = results.transfer.iloc[0]
    everywhere = (results.transfer["verdict"] == SHARED).all()
    return (
        "Raters differ in response style, and it is shared across tasks"
        + ("." if everywhere else ", though not every task shows this."),
        f"Under {row['model']}, knowing a person's style from their other tasks makes a typical "
        f"answer {math.expm1(row['gain_per_answer']):.1%} more probable: a gain in log predictive "
        f"density of {with_named_se(row['gain'], row['gain_se'])} over {row['n_answers_tested']:,} "
        "answers. A part of the style can still be specific to each task.",
    )


def _task_specific(results: Results) -> tuple[str, str]:
    row = results.transfer.iloc[0]
    return (
        "Raters differ in response style, but it is mostly specific to each task.",
        f"Under {row['model']}, {_own_gain(row)}. Style learned on the other tasks gains "
        f"{with_named_se(row['gain'], row['gain_se'])}, where a fully shared style would gain "
        f"about {row['gain_if_shared']:,.0f}.",
    )


def _too_small(results: Results) -> tuple[str, str]:
    row, dissent = results.transfer.iloc[0], _loo_finding(results)
    headline = "No response style large enough to matter was found."
    # The verdict rests on the estimate alone, however uncertain that is.
    gain, se = row["own_gain_per_answer"], row["own_gain_se"] / row["n_answers"]
    imprecise = gain + STANDARD_ERRORS * se > SMALLEST_GAIN
    doubt = "This does not rule out a weak style, or a kind that this model does not describe."
    if imprecise:
        headline = "No response style that matters was found, but the data cannot rule one out."
        doubt = "That estimate is too uncertain to rule out a style that matters."
    if dissent or results.transfer["verdict"].isin([SHARED, TASK_SPECIFIC]).any():
        headline = "Over all tasks, style tested too small to matter, but other evidence differs."
    return headline, sentences(
        f"Under {row['model']}, giving each person their own style changes the log predictive "
        f"density by {with_named_se(gain, se, 4)} an answer, where over {SMALLEST_GAIN} would "
        "count.",
        doubt,
        dissent and f"Moreover, {dissent}.",
    )


def _cannot_tell(results: Results) -> tuple[str, str]:
    if not any(MODELS[model].has_style for model in results.ranked):
        return (
            "This study cannot tell whether there is a response style: none of its models has one.",
            "That is no evidence against a style. To find out, add a model with a style, such "
            "as mtGPCM_RStj, to models.",
        )
    if finding := _own_finding(results) or _loo_finding(results):
        return (
            "There are signs of a response style, but this study cannot tell whether it is shared.",
            f"{_obstacle(results)} As for style within a task, {finding}.",
        )
    return (
        "This study cannot tell whether there is a shared response style.",
        f"{_obstacle(results)} That is no evidence against a style.",
    )


def _obstacle(results: Results) -> str:
    multitask = [model for model in results.ranked if MODELS[model].multitask]
    if results.n_answered_tasks < 2:
        return "The test compares a person's tasks, and this study has answers in only one."
    if not multitask:
        return "The test needs a multitask model, such as mtGPCM_RStj, and the study has none."
    if results.transfer.empty:
        return f"The test needs a converged multitask model: {listing(multitask)} did not converge."
    row = results.transfer.iloc[0]
    if not row["n_answers"] and MODELS[row["model"]].shift_alone:
        return f"The test has no style to work on: {ONLY_A_KEPT_SHIFT.format(model=row['model'])}."
    if not row["n_answers"]:
        return f"The style of {row['model']} cannot show in answers with only two categories."
    if pd.isna(row["gain"]):
        return (
            "The test needs persons who answered two tasks that can show style, in one of which "
            f"most items have at least {FEWEST_RATERS} raters."
        )
    return (
        f"Under {row['model']}, style learned on the other tasks changes the log predictive "
        f"density by {with_named_se(row['gain'], row['gain_se'])}, which settles it neither way."
    )


def _own_gain(row: pd.Series) -> str:
    gain = with_named_se(row["own_gain"], row["own_gain_se"])
    return f"giving each person their own style raises the log predictive density by {gain}"


def _own_finding(results: Results) -> str:
    # With very few raters an item, the own gain comes out too high to be evidence.
    if results.transfer.empty or median_raters(results.dataset).min() < FEWEST_RATERS:
        return ""
    row = results.transfer.iloc[0]
    clear = row["own_gain"] > STANDARD_ERRORS * row["own_gain_se"]
    matters = row["own_gain_per_answer"] > SMALLEST_GAIN
    return f"{_own_gain(row)} under {row['model']}" if clear and matters else ""


def _loo_finding(results: Results) -> str:
    """Compare the best model with its twin without style, so that only style differs."""
    best = next(iter(results.ranked))
    twin = style_free_rival(best, results.ranked)
    if not twin or not differ_in_style_alone(twin, best) or not results.ranked[twin]:
        return ""
    own = results.transfer[results.transfer["model"] == best]
    if MODELS[best].shift_alone and not own["n_answers"].any():
        return ""  # a shift that is kept gains by what the traits share
    row = results.overall.loc[twin]
    lead, se = -row["elpd_diff"], max(row["se_diff"], row["se_diff_persons"])
    if not (lead > STANDARD_ERRORS * se and lead > SMALLEST_GAIN * row["n_answers"]):
        return ""
    gain = with_named_se(lead, se)
    return f"{best} predicts better than {twin}, which has no style, by {gain} in elpd"


def _harmed(transfer: pd.DataFrame) -> list[str]:
    tasks = transfer.iloc[1:]
    return list(tasks.loc[tasks["harmed"].astype(bool), "task"])


def _exceptions(transfer: pd.DataFrame) -> str:
    if transfer.empty:
        return ""
    tasks, overall = transfer.iloc[1:], transfer["verdict"].iloc[0]
    found = [
        f"{words} {quoted_list(names)}"
        for verdict, words in _IN_A_TASK.items()
        if verdict != overall and len(names := tasks.loc[tasks["verdict"] == verdict, "task"])
    ]
    if harmed := _harmed(transfer):
        found.append(
            f"style from the other tasks clearly worsens predictions in {quoted_list(harmed)}"
        )
    return f"Task by task, {'; '.join(found)}." if found else ""


def transfer_section(results: Results) -> Section:
    blocks: list[Block] = [
        Paragraph(
            "A response style is a person's habit in using the scale, such as favouring its ends, "
            "its middle or one side, whatever is being rated. If the habit is shared across tasks, "
            "then learning it on the other tasks should help to predict the answers in this one."
        )
    ]
    if results.transfer.empty:
        text = "This was not tested, because the study has no multitask model that converged."
        blocks.append(Paragraph(text))
    else:
        limit = (
            "Anything that acts on every task as a style does, such as a real tendency to feel "
            "strongly, counts as style in this test."
        )
        blocks += [_gains(results), Paragraph(limit), *_reliability(results)]
    return Section("style", "Is style shared across tasks?", blocks)


def _gains(results: Results) -> Table:
    transfer = results.transfer
    verdict = transfer["verdict"].replace({NOT_TESTED: f"cannot tell ({NOT_TESTED})"})
    for column, words in (("harmed", "; prediction worsens"), ("low_power", "; little power")):
        verdict = verdict.mask(transfer[column] & transfer["gain"].notna(), verdict + words)
    frame = transfer.assign(task=or_all_tasks(transfer["task"]), verdict=verdict)
    caption = (
        f"The transfer test under {transfer['model'].iloc[0]}. A gain is the rise in log "
        "predictive density over giving everyone the same style. It counts if it exceeds "
        f"{STANDARD_ERRORS} SEs (a little more with few persons) and {SMALLEST_GAIN} an answer. "
        "“If all shared” is the gain to expect if the other tasks held all of this task's style. "
        "The own gain shows whether the task has any style, and is slightly optimistic. The first "
        "row alone decides."
    )
    return table_of(caption, frame, _GAINS, transfer["task"] == "")


def _reliability(results: Results) -> list[Block]:
    table = results.table("style_reliability.csv")
    terms = MODELS[results.decision.examined].worded_terms(results.dataset.tasks)
    names = {term.linked_name: f"{term.linked_symbol} ({term.gloss})" for term in terms}
    table = table.assign(parameter=table["parameter"].map(names))
    together = table["source"] == "all tasks"
    if not together.any():
        return []
    model = table["model"].iloc[0]
    caption = (
        f"Style under {model}, from all tasks together. SD is the spread between persons, "
        "which is wider than that of their estimates. Reliability is the share of its variance "
        "that the answers reveal: near 1, persons are told apart well, and near 0 hardly at all."
    )
    blocks: list[Block] = [
        Heading("How well is style measured?"),
        table_of(caption, table[together], _RELIABILITY),
    ]
    if not together.all():
        columns = {"task": Column("Task"), "source": Column("Learned from"), **_RELIABILITY}
        caption = f"Style under {model}, learned from one task, or from all the others."
        blocks.append(
            Details("Reliability by task", [table_of(caption, table[~together], columns)])
        )
    return blocks


def figures_section(results: Results) -> Section:
    paths, blocks = results.files.paths, list[Block]()
    if fig2 := paths.get("figures/fig2.png"):
        caption = (
            f"Fig. 2. The style γ from each task alone ({SINGLE_TASK}) and from all tasks "
            f"({MULTITASK}). (a) Circles far to the right mean that persons keep their style from "
            "one task to another. The diamonds are raised by the task's own answers, which the "
            "multitask fit includes. (b) A shorter bar is a more certain estimate."
        )
        description = "Correlations between estimates of style, and their uncertainty, by task"
        blocks += results.unconverged([SINGLE_TASK, MULTITASK])
        blocks.append(Picture(fig2, caption, description))
    else:
        blocks.append(_absent("Fig. 2", [SINGLE_TASK, MULTITASK], results))
    if fig3 := paths.get("figures/fig3.png"):
        zero = "Zero is this sample's average person."
        if results.study["priors"] == "paper":
            zero = "Only the priors place zero, so read the spread and not the mean."
        caption = (
            f"Fig. 3. The persons' estimated style γ under {MULTITASK}. Persons to the left favour "
            f"the ends of the scale more, and persons to the right its middle. {zero}"
        )
        if (examined := results.decision.examined) != MULTITASK:
            caption += f" This is the paper's model; the rest of this report uses {examined}."
        if results.decision.verdict == TOO_SMALL:
            caption += " Mind the range of the axis: the style tested too small to matter."
        blocks += [] if fig2 else results.unconverged([MULTITASK])
        blocks.append(Picture(fig3, caption, "A histogram of the persons' styles"))
    else:
        blocks.append(_absent("Fig. 3", [MULTITASK], results))
    if fig3:
        text = "The figures are those of Kumano & Nomura (2019), drawn anew from this study's data."
        blocks.insert(0, Paragraph(text))
    return Section("figures", "Style across tasks and persons", blocks)


def _absent(figure: str, needs: list[str], results: Results) -> Paragraph:
    lacking = [model for model in needs if model not in results.ranked]
    text = f"{figure} of Kumano & Nomura (2019) is not drawn: it needs {listing(needs)}."
    return Paragraph(text + (f" Add {listing(lacking)} to models." if lacking else ""))


def curves_section(results: Results) -> Section:
    curves = results.table("category_curves.csv")
    lacking = "a task with more than two categories"
    if not any(MODELS[model].has_extreme_style for model in results.ranked):
        lacking = "a model with a style that favours the ends of the scale or its middle"
    blocks: list[Block] = [Paragraph(f"There are no category curves: they need {lacking}.")]
    if len(curves):
        model = curves["model"].iloc[0]
        caption = (
            f"Category curves under {model}, for three of the persons' styles on a task's typical "
            "item. Each curve is the modelled probability of one answer as the trait rises. At the "
            "same trait, the panels differ by style alone, so panels that look alike mean little "
            "style. They are not anyone's actual answers, which also follow their own trait"
            + " and shift" * MODELS[model].has(SHIFT)
            + ": the person behind “Midpoint” may keep to answers off the middle."
        )
        description = "Category curves of an extreme, an average and a midpoint responder"
        picture = Picture(results.files.paths["figures/category_curves.png"], caption, description)
        blocks = [*results.unconverged([model]), picture]
    return Section("curves", "What style does to an answer", blocks)
