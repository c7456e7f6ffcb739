"""Each zip function has every library that its code can reach, also by a late import."""

import ast
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[2]
# Babel serves stamps, which only a scrape judges. platformdirs finds a laptop's home.
NOT_USED = {
    "tick": {"babel"},
    "notify": {"babel", "platformdirs"},
    "dashboard": {
        "cryptography",
        "playwright",
        "protego",
    },  # it leaves fetching to the scrape function
}


def pinned(folder):
    file = ROOT / folder / "requirements.txt"
    return set(re.findall(r"(?m)^[\w-]+(?===)", file.read_text())) if file.exists() else set()


@pytest.mark.parametrize("function", NOT_USED)
def test_what_a_function_can_import_is_in_it_or_in_its_layer(function):
    graph = grimp.build_graph(
        "scrapline",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    handler = ast.parse((ROOT / "functions" / function / "app.py").read_text())
    named = {
        name
        for node in ast.walk(handler)
        if isinstance(node, ast.ImportFrom)
        for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
    }
    reached = {one for name in named & graph.modules for one in graph.find_upstream_modules(name)}
    libraries = {one.partition(".")[0] for one in reached} - {"scrapline", *sys.stdlib_module_names}
    providers, has = (
        packages_distributions(),
        pinned("layers/core") | pinned(f"functions/{function}"),
    )
    missing = {
        library
        for library in libraries
        if has.isdisjoint(re.sub("[_.]", "-", name.lower()) for name in providers[library])
    }
    assert missing == NOT_USED[function]
