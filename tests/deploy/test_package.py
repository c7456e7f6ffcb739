"""The Python package, built and installed as a user would."""

import shutil
import subprocess
import sys
import venv
from importlib.resources import files

import pytest


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(pytestconfig, tmp_path, write, home, source):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    copy, root = tmp_path / "copy", pytestconfig.rootpath
    shutil.copytree(root / "shared", copy / "shared", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, copy)
    uv, target = [sys.executable, "-m", "uv", "--system-certs"], f"git+file://{copy}"
    if source == "wheel":
        run(*uv, "build", "--wheel", "--out-dir", tmp_path, copy)
        (target,) = tmp_path.glob("*.whl")
    else:
        for command in (
            "init",
            "add .",
            "-c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m copy",
        ):
            run("git", "-C", copy, *command.split())
    venv.create(tmp_path / "env", symlinks=True)
    run(
        *uv, "pip", "install", "--python", tmp_path / "env", "-c", root / "requirements.txt", target
    )
    shutil.rmtree(copy)
    scrapline = tmp_path / "env/bin/scrapline"
    demo = run(scrapline, "demo")
    for shown in ("Hand grinder", "449.00 → 399.00 EUR (−11%)", "1        crashed", "2        ok"):
        assert shown in demo
    assert not home.exists()
    try:
        run(scrapline, "apply", write("a.yaml", "url: SITE/\nevery: daily"))
        run(scrapline, "tick")
        assert run(scrapline, "items", "a") == "Hello\n"
    finally:
        run(scrapline, "db", "stop")


def test_a_type_checker_sees_the_types(tmp_path):
    assert files("scrapline").joinpath("py.typed").is_file()
    (tmp_path / "mine.py").write_text(
        "import scrapline\nreveal_type(scrapline.Client().run('s').changes[0].field)\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "mine.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, '"str | None"' in done.stdout) == (0, True), done.stdout
