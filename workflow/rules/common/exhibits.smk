# What `snakemake --report` shows. mtirt.plan.exhibits has the titles, and report/ the captions.

from mtirt.pipeline import exhibits


report: "../../report/workflow.rst"


def shown(file):
    """Mark an output in a file of ratings/ or labels/, from where its caption is looked for."""
    key = exhibits.key_of(file, of_labels=file.is_relative_to(LABEL_STUDY))
    return report(
        file,
        caption=f"../../report/{key}.rst",
        category=exhibits.category_of(file),
        subcategory=planned(exhibits.study_label),
        labels=planned(lambda study: exhibits.labels(study, key)),
    )


def shown_figures(folder, *names):
    """Name the outputs of a job that takes the dictionary `figures`."""
    return {
        f"figures.{key}": shown(file) if file.suffix == ".png" else file
        for key, file in within(folder, common_files.figures(*names)).items()
    }
