"""`lint-imports` holds the layers of pyproject.toml. Within a layer, imports run one way too."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("mtirt", cache_dir=None)
    # The package itself gives every module the version, and imports the API only when asked.
    modules = graph.modules - {"mtirt"}
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules) > 100
