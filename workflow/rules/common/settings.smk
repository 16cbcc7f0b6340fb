# Load and check the config before any job starts, and name the folders that the rules share.

import re
from pathlib import Path

from mtirt.core.errors import InputError
from mtirt.labels.model import LABEL_MODELS
from mtirt.locations import ENVS, default_config
from mtirt.pipeline import runs, studies
from mtirt.pipeline.settings import resolve_settings
from mtirt.ratings.model import MODELS

# Snakemake merges configs, so loading the default always would add its study to the user's.
if "studies" not in config:

    configfile: str(default_config())


CONFIG_FILES = [Path(file) for file in dict.fromkeys(workflow.configfiles)]

try:
    SETTINGS = resolve_settings(config, CONFIG_FILES)
except InputError as error:
    sys.exit(f"The config has problems; config/README.md explains each setting.\n{error}")

# A run that goes on without crashed models names them here, also to its jobs on a cluster.
if runs.crashed_models():
    SETTINGS = studies.without_models(SETTINGS, runs.crashed_models())

    envvars:
        runs.CRASHED_VARIABLE,


ENVIRONMENT = str(ENVS / "environment.yaml")

STUDIES = SETTINGS.studies
STUDY = SETTINGS.results / "{study}"

# Label studies have wildcards of their own, so that no rule for ratings can match their files.
LABEL_STUDIES = SETTINGS.label_studies
LABEL_STUDY = SETTINGS.results / "{label_study}"
SIMULATION = SETTINGS.results / "{simulation}"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def those(candidates, condition):
    return one_of(name for name, study in candidates.items() if condition(study))


wildcard_constraints:
    study=one_of(STUDIES),
    model=one_of(MODELS),
    label_study=one_of(LABEL_STUDIES),
    label_model=one_of(LABEL_MODELS),
