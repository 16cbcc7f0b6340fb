"""Simulated answers in the layouts of real exports, and the commands that read them."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from click.testing import CliRunner

from mtirt.cli.main import main
from mtirt.pipeline.settings import load_settings
from mtirt.ratings.data.ingest import read_study

CONFIG = Path("config/config.yaml")
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def mtirt(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def init(*arguments):
    result = mtirt("init", *arguments)
    assert result.exit_code == 0, result.output
    (study,) = yaml.safe_load(CONFIG.read_bytes())["studies"].values()
    return study


def reading():
    (study,) = load_settings([CONFIG]).studies.values()
    return read_study(study)


def ratings():
    return reading().dataset.ratings


def answers(items, points=5, persons=60):
    """Return answers from 1 that share one trait."""
    random = np.random.default_rng(items)
    latent = random.normal(size=(persons, 1)) + random.normal(0, 0.6, size=(persons, items))
    return np.clip(np.rint((points + 1) / 2 + latent * points / 4), 1, points).astype(int)


def block(pattern, items=5, points=5, words=None):
    values = answers(items, points)
    headers = [pattern.format(number + 1) for number in range(items)]
    return pd.DataFrame(values if words is None else np.array(words)[values - 1], columns=headers)


def check(study):
    """Run `check` on a config that is written by hand."""
    CONFIG.parent.mkdir(exist_ok=True)
    CONFIG.write_text(yaml.safe_dump({"studies": {"s": study}}))
    return mtirt("check")
