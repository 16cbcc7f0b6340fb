"""What the checks of fit and of the priors found."""

from collections.abc import Iterable, Iterator

import pandas as pd

from mtirt.core.text import counted, list_some
from mtirt.ratings.checks.drift import FEWEST_TRIALS
from mtirt.ratings.checks.priors import SENSITIVE_SDS, SENSITIVE_SHIFT
from mtirt.ratings.model import MODELS
from mtirt.ratings.report.notes import SIMULATED, model_notes
from mtirt.ratings.report.results import Results, table_of
from mtirt.render.blocks import (
    Block,
    Bullets,
    Code,
    Column,
    Details,
    Paragraph,
    Picture,
    Section,
    Span,
    Strong,
    Text,
    joined,
    marked,
)
from mtirt.render.markup import markdown
from mtirt.render.wording import listing

_TABLES = (
    "category_shares",
    "person_rates",
    "person_fit",
    "item_fit",
    "drift",
    "prior_sensitivity",
)
_SHIFTS = {
    "number": Column("Number"),
    "prior": Column("Prior scale"),
    "factor": Column("Times", 1),
    "estimate": Column("As fitted", 3),
    "sd": Column("Posterior SD", 3),
    "changed": Column("With that prior", 3),
}
_MOST_NAMED = 5
# With 95% intervals, a model that fits leaves at most about 5% outside.
_TOO_MANY_OUTSIDE = 0.1
_FEWEST_OUTSIDE = 6
_SHARE_THAT_MATTERS = 0.02
_DRIFT_THAT_MATTERS = 0.1


def checks_section(results: Results) -> Section:
    model, study = results.decision.examined, results.study
    choices = study["priors"], study["style_weights"], study["remove_shift"]
    notes = model_notes(results.dataset, MODELS[model], results.ranked[model], *choices)
    blocks: list[Block] = [
        *results.unconverged([model]),
        Paragraph(
            f"The checks describe {results.examined}. They simulate every answer anew from the "
            "fit. The model was fitted to these same answers, so a miss says more than a match."
        ),
        _findings(*(results.table(f"checks/{name}.csv") for name in _TABLES)),
        *_pictures(results),
        *_flagged(results, "person", {"person": Column("Person")}),
        *_flagged(results, "item", {"task": Column("Task"), "item": Column("Item")}),
        *_sensitive(results),
        Details(f"Notes on {model}", [notes]),
    ]
    return Section("checks", "Does the model fit?", blocks)


def _pictures(results: Results) -> list[Block]:
    shares, paths = results.table("checks/category_shares.csv"), results.files.paths
    models = listing(map(results.label, shares["model"].unique()))
    blocks: list[Block] = [
        Picture(
            paths["figures/category_shares.png"],
            f"Bars show how often each answer was given. Points, with 95% intervals, are predicted "
            f"by {models}. A bar that ends outside the interval is a miss.",
            "Observed and predicted shares of each answer, by task",
        )
    ]
    if len(results.table("checks/person_rates.csv")):
        caption = (
            f"Each person's share of extreme and of midpoint answers, observed and predicted by "
            f"{models}. Points along the diagonal are predicted well. A cloud that is flatter than "
            "the diagonal means that persons differ more than the model's predictions do."
        )
        description = "Predicted against observed rates of extreme and midpoint answers"
        blocks.append(Picture(paths["figures/person_rates.png"], caption, description))
    return blocks


def _flagged(results: Results, kind: str, ids: dict[str, Column]) -> list[Block]:
    table = results.table(f"checks/{kind}_fit.csv")
    flagged = table[table["flagged"]]
    if flagged.empty:
        return []
    caption = (
        f"Flags under {results.label(results.decision.examined)}. A flag is a reason to read the "
        "answers, and no proof of a fault. Nothing was excluded for it."
    )
    columns = {**ids, "flags": Column("Flags"), "reason": Column("Reason")}
    return [
        Details(counted(len(flagged), f"flagged {kind}"), [table_of(caption, flagged, columns)])
    ]


def _sensitive(results: Results) -> list[Block]:
    table = results.table("checks/prior_sensitivity.csv")
    moved = table[table["sensitive"].eq(True)]
    if moved.empty:
        return []
    parts = moved[["quantity", "of", "versus", "group"]].to_numpy()
    frame = moved.assign(number=[" / ".join(filter(None, row)) for row in parts])
    caption = (
        f"Numbers of {results.label(results.decision.examined)} that move by over {SENSITIVE_SDS} "
        f"posterior SDs and over {SENSITIVE_SHIFT} when a prior's scale is halved or doubled. They "
        "come from that model's draws and its correction, whether or not it was applied."
    )
    return [
        Details("Numbers that are sensitive to the priors", [table_of(caption, frame, _SHIFTS)])
    ]


def check_summary(shares: pd.DataFrame, *others: pd.DataFrame) -> str:
    """Take the tables in the order of _TABLES."""
    return markdown(["Checks of ", Code(shares["model"].iloc[0])], [_findings(shares, *others)])


def _findings(
    shares: pd.DataFrame,
    rates: pd.DataFrame,
    persons: pd.DataFrame,
    items: pd.DataFrame,
    drift: pd.DataFrame,
    sensitivity: pd.DataFrame,
) -> Bullets:
    model = shares["model"].iloc[0]
    lines: list[Text] = [
        [Strong(f"{name} did not converge."), " Do not report its checks."]
        for name in shares.loc[~shares["converged"], "model"].unique()
    ]
    if shares["simulated"].any():
        lines.append(SIMULATED)
    topics: dict[str, Iterable[Text]] = {
        "Category shares.": [_shares(shares[shares["model"] == model])],
        "Persons' rates.": _rates(rates),
        "Persons.": [_flags(persons, persons["person"], "person")],
        "Items.": [_flags(items, items["task"] + ": " + items["item"], "item")],
        "Drift.": _drift(drift),
        "Priors.": _priors(sensitivity),
    }
    lines += [joined([Strong(topic), *texts], " ") for topic, texts in topics.items()]
    return Bullets(lines)


def misses_beyond_chance(rates: pd.DataFrame) -> bool:
    """`rates` are one model's rows of person_rates.csv."""
    if rates["outside"].sum() < _FEWEST_OUTSIDE:
        return False
    return bool(rates.groupby("rate")["outside"].mean().max() > _TOO_MANY_OUTSIDE)


def _shares(shares: pd.DataFrame) -> str:
    gap = (shares["observed"] - shares["predicted"]).abs()
    missed = shares.loc[shares["outside"] & (gap > _SHARE_THAT_MATTERS), "task"].drop_duplicates()
    text = (
        f"{shares['outside'].sum()} of {len(shares)} lie outside their 95% predictive intervals, "
        f"and the largest error is {100 * gap.max():.1f} percentage points."
    )
    if len(missed):
        text += (
            f" The model misses a share by over {100 * _SHARE_THAT_MATTERS:.0f} points in "
            f"{list_some(missed, _MOST_NAMED, str)}."
        )
    return text


def _rates(rates: pd.DataFrame) -> Iterator[Text]:
    if rates.empty:
        yield "With two categories, there are no extreme or midpoint rates to check."
    for model, rows in rates.groupby("model", sort=False):
        outside = rows.groupby("rate")["outside"].mean()
        verdict = ": more than chance explains" if misses_beyond_chance(rows) else ""
        yield marked(
            f"Under `{model}`, {outside['extreme']:.0%} of the extreme and "
            f"{outside['midpoint']:.0%} of the midpoint rates lie outside their 95% intervals"
            f"{verdict}."
        )


def _drift(table: pd.DataFrame) -> Iterator[Text]:
    if table.empty:
        yield marked(
            "Not tested. That takes a model with midpoint or extreme style, and a `trial` column "
            f"that orders at least {FEWEST_TRIALS} of each person's answers."
        )
        return
    if (found := table[table["flagged"]]).empty:
        yield (
            "There is no clear sign that style changes over the trials. A drift that everyone "
            "shares cannot show if all saw the items in one order."
        )
        return
    for row in found.itertuples():
        how = (
            f"changes by {row.drift:+.2f} SDs on average"
            if row.kind == "common"
            else f"changes differently for each person, with an SD of {row.drift:.2f} SDs"
        )
        yield marked(
            f"Over a {row.over}'s trials, `{row.parameter}` {how}. Allowing for that would "
            f"change the correction by about {row.share_of_correction:.0%} of its size."
        )
    if found["share_of_correction"].max() > _DRIFT_THAT_MATTERS:
        yield "That matters wherever early answers are compared with late ones."
    else:
        yield "That is too little to matter."


def _flags(table: pd.DataFrame, names: pd.Series, kind: str) -> Text:
    flagged, answered = table["flagged"], (table["n_ratings"] > 0).sum()
    text: list[Span] = [f"{flagged.sum():,} of {answered:,} flagged"]
    if flagged.any():
        counts = table.loc[flagged, "flags"].str.split().explode().value_counts()
        kinds = ", ".join(f"{count:,} `{flag}`" for flag, count in counts.items())
        text += marked(
            f" ({kinds}): {{}}. `{kind}_fit.csv` gives the reasons. A flag takes nothing out of "
            "the fits; the `exclude` setting does",
            list_some(names[flagged], _MOST_NAMED, str),
        )
    if untested := answered - table["p_unrelated"].notna().sum():
        text += marked(
            f". For {counted(untested, kind)}, the answers are too few or too alike to test for "
            "`unrelated`"
        )
    return [*text, "."]


def _priors(table: pd.DataFrame) -> Iterator[Text]:
    if table.empty:
        yield "The data define no headline number."
        return
    changes = table.drop_duplicates(["prior", "factor"])
    shown = table.dropna(subset="changed")
    if len(shown):
        labels = ["quantity", "of", "versus", "group"]
        names = shown[labels].fillna("").apply(lambda row: " / ".join(filter(None, row)), axis=1)
        sensitive = names[shown["sensitive"].astype(bool)].drop_duplicates()
        yield (
            f"In the {changes['changed'].notna().sum()} halvings and doublings of prior scales "
            f"that could be judged, {len(sensitive)} of {names.nunique()} headline numbers move "
            f"by over {SENSITIVE_SDS} posterior SDs and over {SENSITIVE_SHIFT}"
            + (f": {list_some(sensitive, _MOST_NAMED, str)}." if len(sensitive) else ".")
        )
        yield f"The largest shift is {shown['shift'].abs().max():.3f}."
    if untested := changes["changed"].isna().sum():
        yield marked(
            f"For {untested} of {len(changes)} changes of the priors, reweighting the draws is "
            "unreliable, so their effect is unknown. The target `checks/prior_refits.csv` fits "
            "the model again instead."
        )
