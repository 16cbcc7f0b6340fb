"""How groups differ in scores and in style, which items are biased, and what covariates do."""

import numpy as np
import pandas as pd

from mtirt.core.text import counted
from mtirt.ratings.model import MODELS, SHIFT, TERMS
from mtirt.ratings.predict.correction import keyed_both_ways
from mtirt.ratings.report.correction import SIGNIFICANCE_CAUTION, paired_contrasts
from mtirt.ratings.report.group_figures import RATES, overall_rates, shown_effects
from mtirt.ratings.report.results import (
    Results,
    interval_columns,
    or_all_tasks,
    quoted_list,
    table_of,
)
from mtirt.ratings.scores.bias import FALSE_DISCOVERIES, SMALLEST_BIAS
from mtirt.ratings.scores.groups import WITHOUT_BIAS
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
)
from mtirt.render.wording import fixed, listing, sentences

_LEVEL = 0.05
_SMALLEST_GAP = 0.01  # in a share of answers
_TRAITS = {"theta": "Trait (θ)", "theta_with_shift": "Trait with the shift (θ + δ)"}
_GROUP_AND_SCALE = {"group": Column("Group"), "scale": Column("Scale")}


def _parameter_names(results: Results) -> dict[str, str]:
    names = {
        term.linked_name: f"{term.plain} ({term.linked_symbol})"
        for term in MODELS[results.decision.examined].worded_terms(results.dataset.tasks)
    }
    if keyed_both_ways(results.dataset, MODELS[results.decision.examined]).all():
        names[SHIFT.name] = f"Acquiescence ({SHIFT.symbol})"
    return names | _TRAITS


def group_answers(results: Results) -> list[Answer]:
    """Return none for a study without two groups."""
    if results.contrasts is None or results.contrasts.empty:
        return []
    return [_style_answer(results), _bias_answer(results)]


def _style_answer(results: Results) -> Answer:
    question, model = "Do the groups differ in response style?", results.decision.examined
    tests, means = (overall_rates(results.table(f"group_{n}.csv")) for n in ("tests", "means"))
    tests, means = (table[table["kind"] == "expected"] for table in (tests, means))
    if not results.decision.converged:
        headline = f"The groups' styles cannot be compared, because {model} did not converge."
        return Answer(question, headline, "", "bad", "groups")
    if tests.empty:
        detail = (
            "That needs a model with a style, under the pooled priors. The observed rates mix "
            "style with real differences."
        )
        return Answer(
            question, "The groups' styles were not compared.", detail, "caution", "groups"
        )
    differing, findings = [], []
    for test in tests.itertuples():
        own, name = means[means["rate"] == test.rate], RATES[str(test.rate)].lower()
        least, most = (own.iloc[at] for at in (own["mean"].argmin(), own["mean"].argmax()))
        if test.p_value < _LEVEL / len(tests) and most["mean"] - least["mean"] >= _SMALLEST_GAP:
            differing.append(name)
        ends = (f"{row['mean']:.0%} in {quoted_list([row['group']])}" for row in (least, most))
        findings.append(f"{name} runs from {' to '.join(ends)}")
    headline = (
        f"The groups differ in response style: in {listing(differing)}."
        if differing
        else "No clear difference in response style between the groups was found."
    )
    detail = f"As a share of all answers, at equal trait under {model}: {'; '.join(findings)}."
    return Answer(question, headline, detail, "neutral", "groups")


def _bias_answer(results: Results) -> Answer:
    question, bias = "Do the items work alike in all groups?", results.table("dif.csv")
    tested, flagged = (
        len(bias.loc[rows, ["task", "item"]].drop_duplicates())
        for rows in (bias["p_value"].notna(), bias["flagged"])
    )
    if not results.decision.converged or not tested:
        why = (
            "Too few persons or items."
            if results.decision.converged
            else "The fit did not converge."
        )
        return Answer(question, "The items could not be tested for bias.", why, "caution", "groups")
    blind = "A bias that most of a scale's items share passes for a real difference."
    if not MODELS[results.decision.examined].has_style:
        blind += f" {results.decision.examined} has no style, so style can pass for bias."
    if not flagged:
        headline = f"None of {counted(tested, 'item')} shows bias between the groups."
        return Answer(question, headline, f"Small groups can hide one. {blind}", "good", "groups")
    worst = bias.loc[bias["difference"].abs().where(bias["flagged"]).idxmax()]
    way, size = "higher" if worst["difference"] > 0 else "lower", fixed(abs(worst["difference"]), 2)
    item, group, reference = (quoted_list([worst[n]]) for n in ("item", "group", "reference"))
    detail = sentences(
        f"The largest: at equal trait and style, {group} answers {item} {size} {_unit(results)} "
        f"{way} than {reference} does. Compare the group differences with and without such items.",
        blind,
    )
    verb = "shows" if flagged == 1 else "show"
    headline = f"{flagged:,} of {counted(tested, 'item')} {verb} bias between the groups."
    return Answer(question, headline, detail, "caution", "groups")


def _unit(results: Results) -> str:
    return "scale points" if results.scored_as_given else "categories"


def group_sections(results: Results) -> list[Section]:
    """Return no section for a study without groups."""
    contrasts = results.contrasts
    if contrasts is None:
        return []
    if contrasts.empty:
        return [Section("groups", "Groups", [Paragraph("There are fewer than two groups.")])]
    # The notes, which hold no user's text, put settings between backticks.
    contrasts = contrasts.assign(note=contrasts["note"].str.replace("`", ""))
    blocks: list[Block] = [
        *results.unconverged([*contrasts["model"].unique(), results.decision.examined]),
        Paragraph(
            f"Each difference is a group less {quoted_list(contrasts['reference'].iloc[:1])}, "
            "with a 95% interval that is not adjusted for the number of comparisons."
        ),
        *_scores(results, contrasts),
        Heading("Do the groups differ in style?"),
        *_styles(results, contrasts),
        Heading("Do the items work alike?"),
        *_bias(results, contrasts),
    ]
    return [Section("groups", "Groups", blocks)]


def _scores(results: Results, contrasts: pd.DataFrame) -> list[Block]:
    model, paths = results.decision.model, results.files.paths
    source = f"raw and corrected with {model}" if model else "which were left uncorrected"
    means, tests, pairs = (
        _versions(results.table(f"group_{name}.csv").query("measure == 'scale_score'"), model)
        for name in ("means", "tests", "pairs")
    )
    columns = _GROUP_AND_SCALE | {"version": Column("Scores"), "n_persons": Column("Persons", 0)}
    columns |= interval_columns("mean", "Mean", "With its interval") | {"sd": Column("SD", 2)}
    tables = [table_of("Each group's mean scale scores.", means, columns)]
    columns = {"scale": Column("Scale"), "version": Column("Scores"), "f": Column("F", 2)}
    columns |= {
        "df_between": Column("df 1", 0),
        "df": Column("df 2", 1),
        "p": Column("p", right=True),
    }
    caption = "Welch's test that all groups have the same mean."
    tables.append(table_of(caption, tests.assign(p=_p_values(tests["p_value"])), columns))
    if pairs["reference"].nunique() > 1:
        columns = {"group": Column("Group"), "reference": Column("Less"), "scale": Column("Scale")}
        columns |= {"version": Column("Scores")} | interval_columns(
            "difference", "Value", "Difference"
        )
        columns |= {"standardised": Column("In SDs", 2), "p": Column("Holm's p", right=True)}
        caption = "Every pair of groups. The p-value allows for the number of pairs in a scale."
        tables.append(table_of(caption, pairs.assign(p=_p_values(pairs["p_holm"])), columns))
    traits = contrasts[contrasts["measure"].isin(list(_TRAITS))]
    caption = "Differences in traits. Models differ in their units, so compare them in SDs."
    return [
        Picture(
            paths["figures/groups.png"],
            f"Differences in scale scores, {source}. A line that crosses zero leaves the "
            "direction of the difference open.",
            "A forest plot of the differences between groups",
        ),
        _counted(contrasts, ["scale_score"], model, f"scale scores, in {_unit(results)}"),
        Details("Group means, overall tests and every pair", tables),
        Details("Differences in traits", [_fitted(traits, caption, results)]),
    ]


def _versions(table: pd.DataFrame, model: str | None) -> pd.DataFrame:
    return table if model else table[table["version"] == "raw"]


def _p_values(values: pd.Series) -> list[str]:
    return ["< 0.001" if p < 0.001 else fixed(p, 3) for p in values]


def _styles(results: Results, contrasts: pd.DataFrame) -> list[Block]:
    caption = (
        "Extreme responding is the share of answers at the ends of the scale, midpoint responding "
        "that in its middle, and acquiescence that above the middle (with half of those in it), "
        "however an item is worded. "
        "Observed shares also reflect the groups' traits. Those at equal trait are what the whole "
        "sample would show in a group's style; acquiescence has them only with items keyed both "
        "ways or vignettes."
    )
    description = "Each group's shares of extreme, midpoint and agreeing answers"
    blocks: list[Block] = [
        Picture(results.files.paths["figures/group_styles.png"], caption, description)
    ]
    rates = overall_rates(contrasts)
    if len(expected := rates[rates["kind"] == "expected"]):
        ends = {name: 100 * expected[name] for name in ("difference", "low", "high")}
        columns = {"group": Column("Group"), "rate": Column("Style")}
        columns |= interval_columns("difference", "Value", "Difference, in percentage points")
        caption = f"Differences in style at equal trait, under {results.examined}."
        frame = expected.assign(rate=expected["rate"].map(RATES), **ends)
        blocks.append(_with_notes(caption, frame, columns))
    observed = _counted(contrasts, list(RATES), results.decision.model, "the share of such answers")
    details: list[Block] = [observed]
    if len(style := contrasts[contrasts["measure"].isin([term.linked_name for term in TERMS])]):
        caption = (
            f"Differences in the parameters of style under {results.examined}. Their values depend "
            "on the model, so report the shares at equal trait."
            + " A positive γ means that the group favours the middle more than the reference does."
            * bool((style["measure"] == "gamma").any())
        )
        details.append(_fitted(style, caption, results))
    return [*blocks, Details("Observed shares by task, and the parameters of style", details)]


def _bias(results: Results, contrasts: pd.DataFrame) -> list[Block]:
    bias, model = results.table("dif.csv"), results.decision.model
    bias = bias.sort_values(["flagged", "q_value"], ascending=[False, True], ignore_index=True)
    caption = (
        f"How much higher a group answers an item than the reference, in {_unit(results)}, at "
        f"equal trait and style under {results.examined}. An item is biased if its adjusted "
        f"p-value (q) is below {FALSE_DISCOVERIES} and the difference reaches {SMALLEST_BIAS} "
        "of its SD."
    )
    columns = {"item": Column("Item"), "task": Column("Task"), "group": Column("Group")}
    columns |= interval_columns("difference", "Value", "Bias") | {"q": Column("q", right=True)}
    frame = bias.assign(q=_p_values(bias["q_value"]), verdict=np.where(bias["flagged"], "yes", ""))
    blocks: list[Block] = [
        _with_notes(caption, frame, columns | {"verdict": Column("Biased")}, bias["flagged"])
    ]
    if (contrasts["measure"] == WITHOUT_BIAS).any():
        scores = contrasts[contrasts["version"] == ("corrected" if model else "raw")]
        every, without = (
            scores[scores["measure"] == name] for name in ("scale_score", WITHOUT_BIAS)
        )
        ends = every.set_index(["scale", "group"])[["difference", "low", "high"]].add_prefix("all_")
        columns = _GROUP_AND_SCALE | interval_columns(
            "all_difference", "Difference", "All items", "all_"
        )
        columns |= interval_columns("difference", "Difference", "Without the biased items")
        caption = f"Differences in {'corrected' if model else 'raw'} scores of scales with bias."
        blocks.append(_with_notes(caption, without.join(ends, on=["scale", "group"]), columns))
    columns = {"item": Column("Item"), "task": Column("Task"), "group": Column("Group")}
    for name in ("raw", "corrected")[: 1 + bool(model)]:
        columns |= interval_columns(name, "Mean", name.capitalize(), f"{name}_")
    means = table_of(
        "Each item's mean in each group.", results.table("group_item_means.csv"), columns
    )
    return [*blocks, Details("Item means by group", [means])]


def covariate_sections(results: Results) -> list[Section]:
    if "covariate_effects.csv" not in results.files:
        return []
    effects = shown_effects(results.table("covariate_effects.csv"))
    against = ": " + effects["level"] + " less " + effects["reference"]
    frame = effects.assign(
        covariate=effects["covariate"] + against.where(effects["level"] != "", ", per unit"),
        parameter=effects["parameter"].map(_parameter_names(results)),
        scale=or_all_tasks(effects["scale"]),
    )
    columns = {"covariate": Column("Covariate"), "parameter": Column("Parameter")}
    columns |= {"scale": Column("Scale")} | interval_columns("mean", "Mean", "Effect", decimals=3)
    caption = (
        f"The covariates' effects in logits, under {results.examined}. “In SDs” is the effect of a "
        "category, or of one SD of a number, over the SD that is left between persons."
    )
    blocks: list[Block] = [
        *results.unconverged([results.decision.examined]),
        Picture(
            results.files.paths["figures/covariates.png"],
            "What goes with each trait and style. These are associations, and need not be causes.",
            "A forest plot of the covariates' effects",
        ),
        table_of(caption, frame, columns | {"standardised": Column("In SDs", 2)}),
    ]
    return [Section("covariates", "Covariates", blocks)]


def _counted(contrasts: pd.DataFrame, measures: list[str], model: str | None, what: str) -> Table:
    paired = paired_contrasts(contrasts, measures)
    frame = paired.assign(measure=paired["measure"].map(RATES), scale=or_all_tasks(paired["scale"]))
    columns = _GROUP_AND_SCALE | ({"measure": Column("Style")} if len(measures) > 1 else {})
    columns |= interval_columns("raw", "Difference", "Raw", "raw_")
    caption = f"Differences in {what}, with Welch's intervals."
    if model:
        columns |= interval_columns("corrected", "Difference", "Corrected", "corrected_")
        caption += f" The corrected ones pool the plausible sets of {model}."
    if (crossed := paired["change"] != "").any():
        columns["change"] = Column("The interval")
        caption += f" {SIGNIFICANCE_CAUTION}"
    return _with_notes(caption, frame, columns, crossed)


def _fitted(rows: pd.DataFrame, caption: str, results: Results) -> Block:
    # Different reasons belong to different groups or scales, which only the table can show.
    if rows["difference"].isna().all() and rows["note"].nunique() == 1:
        return Paragraph(f"This cannot be estimated, because {rows['note'].iloc[0]}.")
    frame = rows.assign(
        measure=rows["measure"].map(_parameter_names(results)),
        scale=or_all_tasks(rows["scale"]),
        model=rows["model"].map(results.label),
    )
    columns = {
        **_GROUP_AND_SCALE,
        "measure": Column("Parameter"),
        "model": Column("Model"),
        **interval_columns("difference", "Mean", "Posterior difference"),
        "standardised": Column("In SDs", 2),
    }
    caption += " These are adjusted for the covariates." * bool(results.dataset.covariates)
    return _with_notes(f"{caption} The SD is that within groups.", frame, columns)


def _with_notes(
    caption: str, frame: pd.DataFrame, columns: dict[str, Column], marked: pd.Series | None = None
) -> Table:
    """Number the notes, since a few long ones recur on many rows."""
    notes = [note for note in frame["note"].unique() if note]
    numbers = {note: str(number) for number, note in enumerate(notes, start=1)}
    caption += "".join(f" Note {number}: {note}." for note, number in numbers.items())
    columns = columns | ({"note": Column("Note")} if notes else {})
    frame = frame.assign(note=frame["note"].map({"": "", **numbers}))
    return table_of(caption, frame, columns, marked)
