"""What must hold at the end of a whole run, whatever its studies."""

import json
import re

from snakemake_runs import snakemake


def assert_ends_with_findings(run, *folders):
    told = ""
    for folder in folders:
        lines = (folder / "summary.txt").read_text(encoding="utf-8").splitlines()
        assert 3 <= len(lines) <= 10
        told += f"\nStudy {folder.name}\n"
        told += "".join(f"  {line}\n" for line in [*lines, f"Report: {folder}/report.html"])
    assert run.code == 0 and told in run.text, run.text[-3000:]


def shown_by_snakemake(folder, config):
    """Make Snakemake's own page, and return its results by study label and file name."""
    page = folder / "overview.html"
    run = snakemake(folder, "--report", page, config=config)
    assert run.code == 0, run.text
    text = page.read_text(encoding="utf-8")
    assert "removes response style" in text and "system-message" not in text
    # As in a browser, the script ends at the first closing tag, wherever that stands.
    script = re.search(r'id="results">\s*var results = (.*?)</script', text, re.DOTALL)[1]
    shown = {}
    for result in json.loads(script.strip().removesuffix(";")).values():
        assert result["caption"].startswith("<p>") and result["labels"]["Shows"]
        shown.setdefault(result["labels"]["Study"], set()).add(result["name"])
    return shown


def figures_in(folder):
    return {file.name for file in folder.glob("figures/*.png")}
