"""The data card, as parsers of YAML and Markdown read it."""

import json
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

import prelaunch

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore::prelaunch.PrelaunchWarning")]

TEXTS = ["one | two\n---\n# three: 3", "<b>*bold*</b> ![a](http://b.example) `c` \\| &amp; \x1b[0m"]
VARIANT = "[x](y) _z_"


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("format", ["transitions", "sft"])
def test_what_a_user_wrote_stays_text(format: str) -> None:
    Path("p.md").write_text("{{ vars.rules }}")
    Path("s.toml").write_text(
        f"""
        extends = "pilot.toml"
        duration = "10m"
        cohort.pilot.prompt = "p.md"
        cohort.pilot.vars.rules = "None."
        variant."{VARIANT}".market.fee = "1%"
        sweep.cohort.pilot.vars.rules = {json.dumps(TEXTS)}
        """
    )
    prelaunch.export(prelaunch.sweep("s.toml", seeds=1, chain="native", out="s"), format, out="d")
    start, header, body = Path("d/README.md").read_text(encoding="utf-8").split("---\n", 2)
    assert start == ""
    assert yaml.safe_load(header)["configs"][0]["data_files"] == [{"split": "train", "path": "train/*"}]

    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(body)
    assert [token.tag for token in tokens if token.type in ("heading_open", "table_open", "hr")] == ["h1", "table"]
    cells = [tokens[at + 1].children or [] for at, token in enumerate(tokens) if token.type == "td_open"]
    facts = {name[0].content: value for name, value in zip(cells[::2], cells[1::2], strict=True)}
    assert [(part.type, part.content) for part in facts["Variants"]] == [("text", f"{VARIANT}, dear, usual")]
    assert {(part.type, part.content) for part in facts["Settings"] if part.type != "text"} == {("html_inline", "<br>")}
    shown = "".join(part.content if part.type == "text" else "\n" for part in facts["Settings"])
    assert all(text.replace("\x1b", "\\u{1b}") in shown for text in TEXTS)
