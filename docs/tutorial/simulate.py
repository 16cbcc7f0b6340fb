"""Write the tutorials' simulated data into a folder: python simulate.py FOLDER."""

import csv
import json
import sys
from pathlib import Path

import numpy as np

Rows = list[list[object]]

ANSWERS = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
SCALES = ("mood", "trust", "energy")
ITEMS_PER_SCALE = 8
REVERSED = ("mood3", "mood7")
PERSONS_PER_COUNTRY = 60
MEAN_GAMMA = {"A": 0.5, "B": -0.5}  # A favours the middle, and B the ends

FACES, RATERS, CARELESS_RATERS = 40, 15, 3
BIRDS = ("crow", "jay", "rook")
PHOTOS, LABELS_PER_PHOTO = 150, 4
SKILLS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.0)  # how often each annotator sees the bird; else they guess


def answer(log_odds: np.ndarray, random: np.random.Generator) -> str:
    weights = np.exp(np.concatenate([[0], np.cumsum(log_odds)]))
    return ANSWERS[random.choice(len(ANSWERS), p=weights / weights.sum())]


def survey() -> Rows:
    """Two countries that differ in response style alone, laid out as Qualtrics exports them."""
    random = np.random.default_rng(1)
    items = [(scale, f"{scale}{n + 1}") for scale in SCALES for n in range(ITEMS_PER_SCALE)]
    locations = random.normal(-0.8, 0.4, len(items))  # most people are on the happy side
    from_middle = np.arange(1, len(ANSWERS)) - len(ANSWERS) / 2

    header = ["ResponseId", "country", *(item for _, item in items), "simulated"]
    questions = ["Response ID", "Country", *(f"Statement {item}" for _, item in items), "simulated"]
    rows: Rows = [header, questions, [json.dumps({"ImportId": name}) for name in header]]
    for number, country in enumerate([*MEAN_GAMMA] * PERSONS_PER_COUNTRY, 1):
        gamma = random.normal(MEAN_GAMMA[country], 0.4)
        theta = dict(zip(SCALES, random.normal(0, 0.5, len(SCALES)), strict=True))
        answers = []
        for (scale, item), location in zip(items, locations, strict=True):
            key = -1 if item in REVERSED else 1
            thresholds = key * location + 0.7 * from_middle
            answers.append(answer(key * theta[scale] - thresholds - gamma * from_middle, random))
        rows.append([f"R_{number:03}", country, *answers, "True"])
    return rows


def faces() -> tuple[Rows, Rows]:
    """Ratings by a panel whose last raters answer at random, and the faces' true values."""
    random = np.random.default_rng(1)
    ratings: Rows = [["person", "task", "item", "rating", "simulated"]]
    truth: Rows = [["task", "item", "truth"]]
    names = [f"face{n + 1:02}" for n in range(FACES)]
    spreads = random.lognormal(0, 0.3, RATERS)
    for task in ("valence", "arousal"):
        values = random.normal(0, 1, FACES)
        truth += [[task, name, round(4 + v, 2)] for name, v in zip(names, values, strict=True)]
        for rater, spread in enumerate(spreads):
            answers = np.clip(np.rint(4 + spread * random.normal(values, 1)), 1, 7).astype(int)
            if rater >= RATERS - CARELESS_RATERS:
                answers = random.integers(1, 8, FACES)
            ratings += [
                [f"r{rater + 1:02}", task, name, rating, True]
                for name, rating in zip(names, answers, strict=True)
            ]
    return ratings, truth


def birds() -> tuple[Rows, Rows]:
    """Labels from annotators of unequal skill, and the photos' true classes."""
    random = np.random.default_rng(1)
    labels: Rows = [["photo", "worker", "label", "simulated"]]
    truth: Rows = [["photo", "truth"]]
    for number in range(1, PHOTOS + 1):
        photo, bird = f"photo{number:03}", random.choice(BIRDS)
        truth.append([photo, bird])
        for worker in sorted(random.choice(len(SKILLS), LABELS_PER_PHOTO, replace=False)):
            label = bird if random.random() < SKILLS[worker] else random.choice(BIRDS)
            labels.append([photo, f"w{worker + 1}", label, True])
    return labels, truth


if __name__ == "__main__":
    names = ("export", "faces", "faces_truth", "birds", "birds_truth")
    for name, rows in zip(names, (survey(), *faces(), *birds()), strict=True):
        with Path(sys.argv[1], f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
