import re
from pathlib import Path

from crucible.cli import app
from crucible.config import load_config
from crucible.config.fields import Table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def test_every_key_and_command_is_described():
    keys = {key for table in descendants(Table) for key in table.model_fields}
    assert keys - set(re.findall(r"(?:`|## )(\w+)", (ROOT / "docs/configuration.md").read_text())) == set()
    commands = {each.callback.__name__.replace("_", "-") for each in app.registered_commands}
    assert commands - set(re.findall(r"`([\w-]+)`", (ROOT / "docs/commands.md").read_text())) == set()


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}, anchor


def test_every_example_in_the_example_config_is_valid(tmp_path):
    text = re.sub(r"(?m)^# (?=\[|\w+ += )", "", (ROOT / "crucible.toml.example").read_text())
    (tmp_path / "crucible.toml").write_text(text)
    assert load_config(tmp_path / "crucible.toml").engines[0].features[0].name == "null-move"
