"""Runs the `python` blocks of each page of the manual, after the files and commands that come before them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
SHIPPED = ["scenarios", "agents/prompts", "agents/profiles", "agents/samples"]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages():
    """Those that need a cluster are left to test_ray.py."""
    for page in sorted(path.relative_to(ROOT) for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]):
        code = "".join(text for language, text in blocks(page) if language == "python")
        if code and "ray=" not in code:
            slow = pytest.mark.trainers if "Trainer(" in code else pytest.mark.loaders
            yield pytest.param(page, id=page.name, marks=[slow] if "datasets" in code else [])


def follow(page, replacements=None):
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, folder)
    steps, names = blocks(page), {}
    while steps[-1][0] != "python":
        steps.pop()
    for language, text in steps:
        for old, new in (replacements or {}).items():
            text = text.replace(old, new)
        if language == "python":
            exec(compile(text, str(page), "exec"), names)  # noqa: S102
        elif language == "toml" and (name := re.match(r"# (\S+\.toml)\n", text)):
            Path(name[1]).write_text(text, encoding="utf-8")
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                command(line)


def command(line):
    match shlex.split(line, comments=True):
        case ["cd", folder]:
            os.chdir(folder)
        # The command line's own test has the scripted model, and the commands that are meant to fail.
        case ["prelaunch", *arguments] if "MODEL_URL" not in line and "# exits" not in line:
            subprocess.run([sys.executable, "-m", "prelaunch", *arguments], check=True)


@pytest.mark.filterwarnings("ignore::prelaunch.PrelaunchWarning")
@pytest.mark.parametrize("page", list(pages()))
def test_a_pages_python_works(project, monkeypatch, page):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(project / "cache"))
    if page.name != "trainers.md":
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    follow(page)
