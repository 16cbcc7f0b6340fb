"""The rating models that were fitted and their priors, for a paper."""

from collections.abc import Iterator, Mapping
from typing import Any

from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.model import MIDPOINT, SHIFT, TERMS, Model
from mtirt.ratings.settings import PooledPriors
from mtirt.render.references import JONAS, LKJ, MULTITASK
from mtirt.render.wording import listing, number, quoted, sentences

_MOST_NAMED = 3
_FAMILY_PART, _STYLE_PART = range(2)  # of a model's name
_WEIGHTS = {"centred": "K/2 − s", "as_printed": f"(K + 1)/2 − s, as printed ({MULTITASK})"}


def model_text(models: list[Model], dataset: Dataset, style_weights: str) -> str:
    names = listing(model.name for model in models)
    return sentences(
        f"The analysis used one Bayesian item response model, {names}."
        if len(models) == 1
        else f"The analysis used {len(models)} Bayesian item response models: {names}.",
        *_families(models, dataset),
        *_terms(models, dataset, style_weights),
        _sharing(models),
    )


def _families(models: list[Model], dataset: Dataset) -> Iterator[str]:
    unit = "task or subscale" if len(dataset.traits) > len(dataset.tasks) else "task"
    rest = f"the person's trait θ, one for each {unit}, less a threshold β of the item."
    apart = [task for task in dataset.tasks if task.slider or task.family]
    families = [model.family for model in models] if len(apart) < len(dataset.tasks) else []
    for family in dict.fromkeys(families):
        having = [model for model in models if model.family == family]
        yield f"{_subject(having, models, _FAMILY_PART, 'They')} rested on {family.method} {rest}"
    for family in dict.fromkeys(own := list(map(models[0].family_of, apart))):
        tasks = listing(quoted(task.name) for task in apart if models[0].family_of(task) == family)
        yield f"In every model, {tasks} followed {family.method} {rest}"
    if having := [model for model in models if model.slopes]:
        used = {model.family_of(task).slope_source for model in having for task in dataset.tasks}
        sources = "; ".join(sorted(map(str, used)))
        subject = _subject(having, models, _FAMILY_PART, "Each model" * bool(apart))
        subject = having[0].name if apart and not models[1:] else subject
        yield f"{subject} multiplied the trait by a slope α of the item ({sources})."
    yield from dict.fromkeys(text for family in (*families, *own) for text in family.details)


def _terms(models: list[Model], dataset: Dataset, style_weights: str) -> Iterator[str]:
    """A tree's terms are told with its family."""
    if having := [
        model for model in models if model.has(MIDPOINT) and not model.is_tree(dataset.tasks)
    ]:
        method = MIDPOINT.method
        if any(model.family_of(task).tuned for model in having for task in dataset.tasks):
            method += f", whose weight at threshold s of K categories was {_WEIGHTS[style_weights]}"
        yield f"{_subject(having, models, _STYLE_PART)} {method}."
    moves = {
        model: tuple(
            term for term in model.terms if term != MIDPOINT and not model.is_tree(dataset.tasks)
        )
        for model in models
    }
    for terms in filter(None, dict.fromkeys(moves.values())):
        having = [model for model in models if moves[model] == terms]
        method = " and ".join(
            term.method.format(thresholds="them" if place else "the thresholds")
            for place, term in enumerate(terms)
        )
        subject = _subject(having, models, _STYLE_PART)
        yield f"{subject} let each person's response style {method} ({JONAS})."


def _subject(having: list[Model], models: list[Model], part: int, all_: str = "") -> str:
    if len(having) == len(models):
        return "It" if len(models) == 1 else all_ or "Each of them"
    if len(having) <= _MOST_NAMED:
        return listing(model.name for model in having)
    marks = sorted({model.name.removeprefix("mt").split("_")[part] for model in having})
    return f"Those with {' or '.join(marks)} in their name"


def _sharing(models: list[Model]) -> str:
    shared = [model for model in models if model.multitask]
    apart = any(model.has_style and not model.multitask for model in models)
    if not shared:
        return "Style was estimated separately in each task." if apart else ""
    which = f"model {shared[0].name}" if len(shared) == 1 else "models (prefix mt)"
    rest = "; otherwise style was estimated separately in each task" if apart else ""
    return f"In the multitask {which}, a person had one style for all tasks ({MULTITASK}){rest}."


def prior_text(models: list[Model], dataset: Dataset, study: Mapping[str, Any]) -> str:
    scales = {key: number(value) for key, value in study["prior_scales"].items()}
    terms = {
        "alpha": any(model.slopes for model in models),
        **{term.name: any(model.has(term) for model in models) for term in TERMS},
    }
    scales = {key: scale for key, scale in scales.items() if terms.get(key, True)}
    groups = {dataset.groups.get(person, "") for person in dataset.persons}
    grouped = len(groups - {""}) > 1
    if study["priors"] == "paper":
        return sentences(_independent(scales), "They ignored the groups." * grouped)
    return sentences(
        _hierarchical(scales),
        _correlations(models, dataset, scales["lkj"]),
        _unkeyed(models, dataset, PooledPriors(**study["prior_scales"])),
        "Each group had its own mean of each person parameter, with a normal prior of SD "
        f"{scales['group']}, and the persons varied around their group's mean."
        if grouped
        else "",
        "Persons without a group shared one more such mean." if grouped and "" in groups else "",
        f"Each person parameter was regressed on {listing(map(quoted, dataset.covariates))}, with "
        f"normal priors of SD {scales['group']} on the effect of a category or of one SD. Persons "
        "without a value had a mean of their own."
        if dataset.covariates
        else "",
    )


def _each(scales: Mapping[str, str], symbols: Mapping[str, str], form: str) -> str:
    return listing(
        form.format(symbol=symbol, scale=scales[key])
        for key, symbol in symbols.items()
        if key in scales
    )


def _independent(scales: Mapping[str, str]) -> str:
    form = "{symbol} (SD {scale})"
    symbols = {term.name: term.symbol for term in TERMS if not term.log_link}
    normal = _each(scales, {"beta": "β", "theta": "θ"} | symbols, form)
    form = "{symbol} (SD of the logarithm {scale})"
    symbols = {term.name: term.symbol for term in TERMS if term.log_link}
    positive = _each(scales, {"alpha": "α"} | symbols, form)
    lognormal = f", and lognormal with mean 1 for {positive}" if positive else ""
    return f"The priors were independent: normal with mean 0 for {normal}{lognormal}."


def _hierarchical(scales: Mapping[str, str]) -> str:
    persons = {"theta": "θ"} | {term.name: term.linked_symbol for term in TERMS}
    items = {"item_location": "locations", "item_threshold": "deviations", "alpha": "log α"}
    bounded = {
        f"{key}_limit": (items | persons)[key] for key in ("alpha", "gamma_scale") if key in scales
    }
    limits = _each(scales, bounded, "{scale} for {symbol}")
    slopes = "Log α was normal with an SD estimated for each task, and summed to zero over the "
    return sentences(
        "The priors were hierarchical. A threshold was the sum of the task's threshold, which was "
        f"normal with mean 0 and SD {scales['task_threshold']}, the item's location and a "
        "deviation, both normal with SDs estimated for each task.",
        f"{slopes}items of a trait." if "alpha" in scales else "",
        f"Each person parameter ({_each(scales, persons, '{symbol}')}) was normal with an "
        "estimated SD, and summed to zero over the persons with data.",
        "The estimated SDs had half-normal priors, with scales of "
        f"{_each(scales, items | persons, '{scale} for {symbol}')}.",
        f"These were truncated at {limits}." if limits else "",
    )


def _unkeyed(models: list[Model], dataset: Dataset, priors: PooledPriors) -> str:
    layouts = [Layout.of(dataset, model, "centred") for model in models if model.has(SHIFT)]
    tied = any(layout.shift_tied.any() for layout in layouts)
    shared = any(layout.shift_rivals_correlations for layout in layouts)
    return sentences(
        "Where δ went with a single trait whose items were all keyed one way, the two had one SD."
        * tied,
        f"As no trait had items keyed both ways, the LKJ shape was "
        f"{number(priors.lkj_shape(True))} in a multitask model with δ." * shared,
    )


def _correlations(models: list[Model], dataset: Dataset, shape: str) -> str:
    most_in_a_task = dataset.traits["task_index"].value_counts().max()
    correlated = [
        model
        for model in models
        if (len(dataset.traits) if model.multitask else most_in_a_task)
        + len(model.correlated_terms)
        > 1
    ]
    if not correlated:
        return ""
    terms = dict.fromkeys(t.symbol for model in correlated for t in model.correlated_terms)
    among = listing(["traits", *terms])
    scopes = {
        (True,): "over all tasks in a multitask model",
        (False,): "within each task",
        (False, True): "over all tasks in a multitask model and within each task otherwise",
    }
    scope = scopes[tuple(sorted({model.multitask for model in correlated}))]
    return (
        f"A person's {among} could correlate, {scope}, under an LKJ prior of shape {shape} ({LKJ})."
    )
