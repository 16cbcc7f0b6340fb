"""Names and arrangements of files that both kinds of study share."""

from collections.abc import Collection, Iterable

REPORT = "report.html"
SUMMARY = "summary.txt"


def figures(*names: str) -> dict[str, str]:
    """Name both formats of each figure, under the keys that the drawing functions take."""
    return {f"{name}_{kind}": f"figures/{name}.{kind}" for name in names for kind in ("pdf", "png")}


def in_folders(folders: Iterable[str], files: Collection[str]) -> list[str]:
    return [f"{folder}/{file}" for folder in folders for file in files]


def by_model(models: Collection[str], **files: str) -> dict[str, str]:
    """Give a job, for each of its arguments, a dictionary from the models to this file."""
    return {
        f"{argument}.{model}": f"{model}/{file}"
        for argument, file in files.items()
        for model in models
    }


def for_report(files: Iterable[str]) -> dict[str, str]:
    """Give a report the dictionary `files`, from each file's name to the file."""
    wanted = (
        file
        for file in files
        if file not in (REPORT, SUMMARY) and not file.endswith((".pdf", ".md"))
    )
    return {f"files.{file}": file for file in wanted}
