"""Which model is recommended, and the comparisons behind it."""

from collections.abc import Mapping

import pandas as pd

from mtirt.core.text import counted
from mtirt.ratings.decide.comparison import OVERALL
from mtirt.ratings.decide.recommendation import NOT_TESTED, SHARED, TASK_SPECIFIC, TOO_SMALL
from mtirt.ratings.model import MODELS, SHIFT
from mtirt.ratings.paper import published
from mtirt.ratings.paper.statistics import TASK_MEASURES, read_statistics
from mtirt.ratings.paper.table3 import NOT_CONVERGED_MARK, TASK_HEADER, Table3
from mtirt.ratings.report.checks import misses_beyond_chance
from mtirt.ratings.report.recommendation import caveats, has_unreliable_loo, is_clearly_beaten
from mtirt.ratings.report.results import Results, table_of
from mtirt.ratings.settings import DEFAULT_FOLDS
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Column,
    Details,
    Heading,
    Notice,
    Paragraph,
    Picture,
    Section,
    Text,
    Tone,
    marked,
)
from mtirt.render.markup import markdown
from mtirt.render.wording import listing, percent, sentences, with_named_se
from mtirt.sampling.psis import STANDARD_ERRORS

_MOST_NAMED = 3
_WHY_NONE = {
    SHARED: "a correction makes the stimuli's means worse",
    TOO_SMALL: "the style that was found is too small to matter",
    TASK_SPECIFIC: "style is mostly specific to each task",
    NOT_TESTED: "the study cannot tell whether style is shared",
}
_DIFFERENCES = {
    "model": Column("Model"),
    "elpd_loo": Column("elpd", 1),
    "elpd_diff": Column("Difference", 1),
    "se_diff": Column("SE over answers", 1),
    "se_diff_persons": Column("SE over persons", 1),
    "pareto_k_high": Column("High Pareto k", 0),
}
MEASURES = dict(zip(TASK_MEASURES, TASK_HEADER[1:], strict=True))
_CRITERIA = {
    "label": Column("Model"),
    "waic": Column("WAIC ↓", 0),
    "waic_se": Column("SE", 0),
    "loo": Column("LOO ↓", 0),
    "loo_se": Column("SE", 0),
    "pareto_k_high": Column("High Pareto k", 0),
}
_MOST_SIDE_BY_SIDE = 2
_HELD_OUT = {
    "model": Column("Model"),
    "log_loss": Column("Log loss ↓", 4),
    "log_loss_se": Column("SE", 4),
    "difference": Column("Above best", 4),
    "difference_se": Column("SE", 4),
    **{name: Column(title, 3) for name, title in MEASURES.items()},
}
_ON_FOLDS = [
    "Every answer is predicted by a fit that saw neither it nor the person's repeats of the item.",
    "Log loss is the mean of minus the natural log of an answer's posterior mean probability.",
    "Above best is the paired difference from the model with the lowest log loss, among those "
    "that converged if any did. A difference within about two SEs does not separate two models.",
    "The other measures compare the answer with the most probable category. Over all tasks they "
    "are the means of the tasks' values, weighted by their answers.",
]


def model_answer(results: Results) -> Answer:
    used, advised = results.decision.model, results.decision.advised
    tone: Tone = "caution"
    if advised:
        detail, doubtful = _case_for(advised, results)
        headline = f"{advised} is recommended{', with reservations' * doubtful}."
        if used == advised:
            tone = "caution" if doubtful else "good"
        else:
            instead = f"{used} was used" if used else "the ratings were left unchanged"
            headline = f"{advised} is recommended, but {instead}, as correct_with asks."
    else:
        undecided = results.decision.verdict == NOT_TESTED
        advice = "can be recommended on this evidence" if undecided else "is recommended"
        headline, detail = f"No correction {advice}.", results.decision.reason
        if used:
            headline = f"No correction {advice}, but {used} was used, as correct_with asks."
            detail = (
                "Without correct_with the ratings would stay unchanged, because "
                f"{_WHY_NONE[results.decision.verdict]}. Say in your paper that the correction "
                "was your choice."
            )
        elif not undecided:
            tone = "neutral"
    if used and not results.decision.converged:
        detail, tone = f"{used} did not converge, so do not rely on its correction. {detail}", "bad"
    return Answer("Which model is recommended?", headline, detail, tone, "models")


def has_reservations(model: str, results: Results) -> bool:
    return _case_for(model, results)[1]


def _case_for(model: str, results: Results) -> tuple[str, bool]:
    """Return why the rule chose `model`, and whether anything speaks against it."""
    multitask = [name for name in results.ranked if MODELS[name].multitask]
    failed = [name for name in multitask if not results.ranked[name]]
    n_converged = len(multitask) - len(failed)
    kind = "converged multitask model" if failed else "multitask model"
    place = f"is the study's only {kind}"
    if n_converged > 1:
        place = f"has the best leave-one-out (LOO) score of the {n_converged} {kind}s"
    why = "Style is shared"
    if any(task.vignettes for task in results.dataset.tasks) and MODELS[model].has(SHIFT):
        why = "The vignettes tell style from trait" if results.decision.anchored else why
        place = "has the best leave-one-out (LOO) score of the converged models that use vignettes"
    row = results.overall.loc[model]
    high_k = percent(row["pareto_k_high"] / row["n_answers"], 0)
    shaky, beaten = has_unreliable_loo(row), is_clearly_beaten(row)
    misfit = _misfit(model, results)
    text = sentences(
        f"{why}, and {model} {place}.",
        _ties(model, results) if row["reference"] == model else _behind(model, results, beaten),
        f"{listing(failed)} did not converge and could not be chosen." if failed else "",
        f"LOO is unreliable for {high_k} of the answers in {model}." if shaky else "",
        misfit,
    )
    return text, beaten or shaky or bool(misfit)


def _misfit(model: str, results: Results) -> str:
    """The best model can still describe the persons' styles poorly."""
    rates = results.table("checks/person_rates.csv")
    rates = rates[rates["model"] == model]
    if not misses_beyond_chance(rates):
        return ""
    outside = rates.groupby("rate")["outside"].mean()
    return (
        f"For {percent(outside.max(), 0)} of the persons, {model} mispredicts how often they "
        f"give {outside.idxmax()} answers, where chance explains about 5%."
    )


def _level_with_best(models: pd.DataFrame) -> list[str]:
    behind = -models["elpd_diff"] > STANDARD_ERRORS * models["se_diff"]
    return list(models.index[models["converged"] & ~behind])


def _ties(model: str, results: Results) -> str:
    others = results.overall[results.overall["converged"]].drop(model)
    if others.empty:
        return ""
    if tied := _level_with_best(others):
        return (
            f"The data do not separate it from {listing(tied)}: "
            f"{'the' if len(tied) == 1 else 'each'} difference is within {STANDARD_ERRORS} SEs."
        )
    second = others.iloc[0]
    lead = with_named_se(-second["elpd_diff"], second["se_diff"])
    text = f"better than the next model, {second.name}, by {lead} in log predictive density (elpd)"
    close = others[-others["elpd_diff"] <= STANDARD_ERRORS * others["se_diff_persons"]]
    if close.empty:
        return f"It predicts clearly {text}."
    return (
        f"It predicts {text}, but with other raters its lead over "
        f"{listing(close.index, _MOST_NAMED)} may not hold."
    )


def _behind(model: str, results: Results, clearly: bool) -> str:
    """Only differences from the best model have an SE, so ties with the others are unknown."""
    row = results.overall.loc[model]
    best = MODELS[row["reference"]]
    kind = "gives each task its own style" if best.has_style else "has no style"
    lead = with_named_se(-row["elpd_diff"], row["se_diff"])
    tied = _level_with_best(results.overall.drop([model, best.name]))
    return sentences(
        f"{best.name}, which {kind}, predicts {'clearly ' * bool(clearly)}better, by {lead} in log "
        f"predictive density (elpd){'' if clearly else ', which could be chance'}.",
        f"Nor is {best.name} clearly ahead of {listing(tied)}." if tied and not clearly else "",
    )


def comparison_section(results: Results) -> Section:
    found = caveats(
        results.dataset,
        results.decision,
        results.comparison,
        results.transfer,
        results.study["priors"],
    )
    blocks: list[Block] = [
        *results.unconverged(results.study["models"]),
        Paragraph(
            "A model's name lists its parts. GPCM gives each item a slope, and PCM does not. RSt "
            "adds a style that favours the middle or the ends (γ), RSj one that stretches and "
            "shifts the thresholds (λ, δ), and RStj both. With mt, for multitask, a person has "
            "one style for all tasks."
            + "".join(f" {MODELS[name].legend}".rstrip() for name in results.study["models"])
        ),
        *table3_blocks(results),
        *_differences(results),
        *cross_validation(results),
        Heading("The recommendation and its caveats" if found else "The recommendation"),
        Paragraph(results.decision.reason),
        *([Bullets(found)] if found else []),
        *published_comparison(results),
    ]
    return Section("models", "Which model predicts best?", blocks)


def _differences(results: Results) -> list[Block]:
    if len(results.ranked) == 1:
        return [Paragraph("The study has one model, so there is none to compare it with.")]
    table, best = results.comparison, next(iter(results.ranked))
    overall = table["task"] == OVERALL
    frame = table.assign(model=table["model"].map(results.label))
    frame.loc[table["model"] == best, ["se_diff", "se_diff_persons"]] = float("nan")
    kind = "converged model" if len(set(results.ranked.values())) > 1 else "model"
    caption = (
        f"Leave-one-out log predictive density (elpd; higher is better), less that of {best}, the "
        f"best {kind}. A difference within {STANDARD_ERRORS} SEs could be chance. Use the SE over "
        "persons for a claim about other raters. The last column counts the answers with a "
        "Pareto k above the limit for so many draws, whose LOO is unreliable."
    )
    blocks: list[Block] = [
        Heading("Differences between the models"),
        table_of(caption, frame[overall], _DIFFERENCES),
        *_picture(results, best),
    ]
    if len(results.dataset.tasks) > 1:
        blocks.append(_by_task(frame[~overall], best))
    return blocks


def _picture(results: Results, best: str) -> list[Block]:
    if not (png := results.files.paths.get("figures/model_comparison.png")):
        return []
    caption = (
        f"Each model's elpd less that of {best}. Further left is worse, and a line that reaches "
        "zero does not separate the two models."
    )
    return [Picture(png, caption, "The models' differences in elpd, with error bars")]


def _by_task(frame: pd.DataFrame, best: str) -> Details:
    caption = f"Each task's elpd, less that of {best}, which another model can beat in one task."
    table = table_of(caption, frame, {"task": Column("Task"), **_DIFFERENCES})
    return Details("Differences by task", [table])


def table3_blocks(results: Results) -> list[Block]:
    table = results.table("table3.csv")
    table = table.assign(label=table["model"].map(results.label))
    used = table["model"] == results.decision.model
    caption = (
        "The measures of Table III in Kumano & Nomura (2019), for this study. WAIC and LOO "
        "estimate how well a model would predict a new answer by the same persons, over all tasks; "
        "lower is better. These SEs describe each total, not the differences between models."
        + " The marked model corrected the ratings."
        * bool(used.any())
    )
    paths = {model: results.files.paths[f"{model}/measures.csv"] for model in table["model"]}
    measures = Table3({model: read_statistics(path) for model, path in paths.items()})
    listed = measures.notes({task: task for task in measures.tasks})
    # Here a failed fit is marked in words.
    notes = Bullets([note for note in listed if not note.startswith(NOT_CONVERGED_MARK)])
    return [
        Heading("Table III" + " (simulated data)" * results.decision.simulated),
        table_of(caption, table, _CRITERIA, used),
        *_in_sample(results, table, used),
        Details("Notes on Table III", [notes]),
    ]


def _in_sample(results: Results, table: pd.DataFrame, used: pd.Series) -> list[Block]:
    tasks = [task.name for task in results.dataset.tasks if f"{task.name}_mae" in table]
    caption = (
        "How closely the predictions match the answers in the main tasks. These measures are "
        "in-sample: the same answers were fitted, which favours models with more parameters. "
        "Agree is the share of exact matches, and the arrows point to better values."
    )
    if len(tasks) <= _MOST_SIDE_BY_SIDE:
        columns = {
            f"{task}_{name}": Column(title, 3, group=task)
            for task in tasks
            for name, title in MEASURES.items()
        }
        return [table_of(caption, table, {"label": Column("Model"), **columns}, used)] * bool(tasks)
    long = pd.concat(
        table[["label"]].assign(task=task, **{name: table[f"{task}_{name}"] for name in MEASURES})
        for task in tasks
    )
    columns = {"task": Column("Task"), "label": Column("Model")}
    columns |= {name: Column(title, 3) for name, title in MEASURES.items()}
    title = f"In-sample measures of {counted(len(tasks), 'main task')}"
    return [Details(title, [table_of(caption, long, columns, used[long.index])])]


def cross_validation(results: Results) -> list[Block]:
    if "cross_validation.csv" not in results.files:
        return []
    table = results.table("cross_validation.csv")
    frame, overall = _with_fold_flags(table), table["task"] == OVERALL
    n_folds = results.study["folds"] or DEFAULT_FOLDS
    caption = (
        f"{n_folds}-fold cross-validation over all tasks: each answer is predicted "
        "by a fit that did not see it. A difference from the best model within about "
        f"{STANDARD_ERRORS} SEs could be chance. The recommendation does not use these results."
    )
    failed = table.loc[overall & ~table["converged"], "model"]
    where = "at least one fold, which `cross_validation.md` names"
    failures = [Notice(_fold_failure(model, where), "bad") for model in failed]
    more: list[Block] = [Bullets(_fold_notes(table))]
    if len(results.dataset.tasks) > 1:
        columns = {"task": Column("Task"), **_HELD_OUT}
        more.append(table_of("Cross-validation in each task.", frame[~overall], columns))
    return [
        Heading("Cross-validation"),
        *failures,
        table_of(caption, frame[overall], _HELD_OUT),
        Details("More on cross-validation", more),
    ]


def folds_markdown(
    table: pd.DataFrame, failed: Mapping[str, list[int]], n_folds: int, simulated: bool
) -> str:
    """`failed` has the folds in which each model did not converge."""
    blocks: list[Block] = []
    for task, rows in _with_fold_flags(table).groupby("task", sort=False):
        title = f"{task or 'All tasks'} (out-of-sample, {rows['n'].iloc[0]:,} answers)"
        blocks += [Heading(title), table_of("", rows, _HELD_OUT)]
    failures = [
        _fold_failure(model, f"{len(folds)} of {n_folds} folds ({', '.join(map(str, folds))})")
        for model, folds in failed.items()
        if folds
    ]
    blocks += [Heading("Notes"), Bullets([*failures, *_fold_notes(table)])]
    return markdown(f"{n_folds}-fold cross-validation{' (simulated data)' * simulated}", blocks)


def _with_fold_flags(table: pd.DataFrame) -> pd.DataFrame:
    flagged = table["model"] + " (not converged)"
    return table.assign(model=table["model"].where(table["converged"], flagged))


def _fold_failure(model: str, folds: str) -> Text:
    advice = "Do not report its numbers; raise `sampler: draws`, with `method: nuts`."
    return marked(f"{model} did not converge in {folds}. {advice}")


def _fold_notes(table: pd.DataFrame) -> list[str]:
    lacking = (row for row in table.itertuples() if row.task and row.note)
    notes = [f"{row.model} lacks a measure in {row.task}: {row.note}." for row in lacking]
    return notes + _ON_FOLDS


def published_comparison(results: Results) -> list[Block]:
    if "published_comparison.csv" not in results.files:
        return []
    comparison = results.table("published_comparison.csv")
    return [Heading(published.TITLE), *published.comparison_blocks(comparison)]
