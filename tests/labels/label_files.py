"""Small label studies, written to files and read back."""

from mtirt.labels.settings import LabelsFile
from mtirt.labels.study import ingest

PETS = "item,annotator,label\n007,ann,cat\n007,bo,dog\nNA,ann,dog\nNA,bo,dog\nx,bo,cat\n"


def write(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return str(folder / name)


def read(folder, text=PETS, **settings):
    for key in settings.keys() & {"known", "predictors"}:
        settings[key] = write(folder, f"{key}.csv", settings[key])
    return ingest(LabelsFile([write(folder, "labels.csv", text)], **settings))


def long_text(labels):
    rows = (f'i{at // 3},a{at % 3},"{label}"\n' for at, label in enumerate(labels))
    return "item,annotator,label\n" + "".join(rows)


def triples(data):
    rows = zip(data.item, data.annotator, data.label, strict=True)
    return sorted((data.items[i], data.annotators[j], data.classes[c]) for i, j, c in rows)
