"""The manual's YAML, commands, links and limits are checked against the code."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import scrapline
from scrapline.cli.main import build_app, split_stack
from scrapline.domain import limits
from scrapline.domain.spec.keys import keys_of
from scrapline.domain.spec.recipe import Recipe
from scrapline.files.reader import read_text
from scrapline.web.api import ENDPOINTS

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EVERYTHING = "\n".join(PAGES.values())
CLI = typer.main.get_command(build_app())


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", EVERYTHING, re.S)


def page(name):
    return PAGES[ROOT / "docs" / name]


def command_for(words):
    command = CLI
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text.split()[1])
def test_each_yaml_block_is_a_valid_scrap(text):
    assert read_text(f"name: example\n{text}", "docs")


@pytest.mark.parametrize(
    "line", sorted(set(re.findall(r"(?m)^ *scrapline (.*)", "".join(blocks("sh")))))
)
def test_each_command_line_parses(line):
    command, arguments = command_for(
        split_stack(shlex.split(line.partition(">")[0], comments=True))[1]
    )
    assert command.make_context("scrapline", arguments).args == []


def test_the_reference_has_every_command_and_only_real_options():
    rows = [
        re.sub(r"[][]", "", row).split()
        for row in re.findall(r"(?m)^\| `scrapline (.*?)`", page("commands.md"))
    ]
    assert {words[0] for words in rows} == CLI.commands.keys()
    for words in rows:
        command, arguments = command_for(words)
        assert {word for word in arguments if word.startswith("--")} <= {
            name for p in command.params for name in p.opts
        }


def test_each_make_target_exists():
    targets = set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()))
    assert (
        {"demo", "test"}
        <= set(re.findall(r"(?m)(?:^|`)make ([\w-]+)(?=`|$| +[#A-Z])", EVERYTHING))
        <= targets
    )


def test_each_link_leads_somewhere():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), f"{path.name} links to {file}"
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[target].lower()) if anchor else []
            assert not anchor or anchor in [
                re.sub("[',]", "", h).replace(" ", "-") for h in headings
            ]


def test_every_key_route_and_limit_is_in_the_manual():
    reference = page("scrap-files.md")
    assert [key for key in keys_of(Recipe) if f"`{key}`" not in reference] == []
    assert [e.path for e in ENDPOINTS if f"`{e.method} {e.path}`" not in page("dashboard.md")] == []
    sizes = [
        f"{size // limits.MB} MB"
        for size in (limits.RESPONSE_BYTES, limits.RESULT_BYTES, limits.FILE_BYTES)
    ]
    counts = (
        limits.REDIRECTS,
        limits.PAGES,
        limits.ITEMS,
        limits.UNCLOSED_TAGS,
        limits.YAML_DEPTH,
        limits.YAML_VALUES,
    )
    for limit in (*sizes, *(f"{count:,}" for count in counts)):
        assert f"| {limit} |" in reference


def test_the_python_page_has_every_method_and_error():
    methods = [name for name in vars(scrapline.Client) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}(" not in page("python.md")] == []
    errors = [name for name in scrapline.__all__ if name.endswith("Error")]
    assert [name for name in errors if f"`{name}`" not in page("python.md")] == []
