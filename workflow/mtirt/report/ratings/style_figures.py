"""The sections that picture style: Figs. 2 and 3, and the category curves."""

from mtirt.decide.recommendation import TOO_SMALL
from mtirt.measures.style import MULTITASK, SINGLE_TASK
from mtirt.models import MODELS
from mtirt.report.page.blocks import Block, Paragraph, Picture, Section
from mtirt.report.ratings.results import Results
from mtirt.report.shared.wording import listing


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
        if results.decision.verdict == TOO_SMALL:
            caption += " Mind the range of the axis: the style tested too small to matter."
        blocks += [] if fig2 else results.unconverged([MULTITASK])
        blocks.append(Picture(fig3, caption, "A histogram of the persons' styles"))
    else:
        blocks.append(_absent("Fig. 3", [MULTITASK], results))
    if fig3:
        text = "The figures are those of Kumano & Nomura (2019), drawn anew from this study's data."
        if used := results.decision.model:
            text += f" The correction comes from {used}."
        blocks.insert(0, Paragraph(text))
    return Section("figures", "Style across tasks and persons", blocks)


def _absent(figure: str, needs: list[str], results: Results) -> Paragraph:
    lacking = [model for model in needs if model not in results.ranked]
    text = f"{figure} of Kumano & Nomura (2019) is not drawn: it needs {listing(needs)}."
    return Paragraph(text + (f" Add {listing(lacking)} to models." if lacking else ""))


def curves_section(results: Results) -> Section:
    curves = results.table("category_curves.csv")
    lacking = "a task with more than two categories"
    if not any(MODELS[model].has_style for model in results.ranked):
        lacking = "a model with a style"
    blocks: list[Block] = [Paragraph(f"There are no category curves: they need {lacking}.")]
    if len(curves):
        model = curves["model"].iloc[0]
        caption = (
            f"Category curves under {model}, for three of the persons' styles on a task's typical "
            "item. Each curve is the modelled probability of one answer as the trait rises. At the "
            "same trait, the panels differ by style alone, so panels that look alike mean little "
            "style. They are not anyone's actual answers, which also follow their own trait"
            + " and shift" * MODELS[model].jonas
            + ": the person behind “Midpoint” may keep to answers off the middle."
        )
        description = "Category curves of an extreme, an average and a midpoint responder"
        picture = Picture(results.files.paths["figures/category_curves.png"], caption, description)
        blocks = [*results.unconverged([model]), picture]
    return Section("curves", "What style does to an answer", blocks)
