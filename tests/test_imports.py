"""`lint-imports` holds the layers of pyproject.toml. Within a layer, imports run one way too."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("mtirt", cache_dir=None)
    # The package itself gives every module the version, and imports the API only when asked.
    modules = graph.modules - {"mtirt"}
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules) > 100


def test_a_job_loads_no_slow_library_that_its_stage_does_not_use():
    code = "import sys, mtirt.ratings.study, mtirt.labels.study; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    slow = {"arviz_stats", "cmdstanpy", "matplotlib", "scipy.stats", "scipy.optimize"}
    assert "pandas" in done.stdout and not slow & set(done.stdout.split())
