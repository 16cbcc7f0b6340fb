"""Run the workflow as a user does."""

import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass

import yaml

from mtirt.locations import ROOT


@dataclass
class Run:
    code: int
    text: str

    @property
    def jobs(self):
        """Count the jobs of each rule, without those that only collect files."""
        assert self.code == 0, self.text
        rules = re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", self.text, re.MULTILINE)
        return Counter(rule for rule in rules if rule not in ("all", "default"))

    @property
    def studies(self):
        return set(re.findall(r"wildcards: .*study=([^,\s]+)", self.text))


def snakemake(folder, *arguments, config=None, snakefile=ROOT / "Snakefile", through_mtirt=False):
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", snakefile, "-d", folder]
    if through_mtirt:
        command = [ROOT / "run", "mtirt", "run", *arguments, "-d", folder]
    if config is not None:
        file = folder / "my config.yaml"
        file.write_text(yaml.safe_dump(config, sort_keys=False))
        command += ["--configfile", file]
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return Run(done.returncode, done.stdout)
