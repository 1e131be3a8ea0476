"""Write docs/options.md, the table of all options, from the command line's own help."""

import typer
from benchmarks.common import ROOT, table

from cannzoo.cli import app

PAGE = ROOT / "docs" / "options.md"
HEAD = """# All options

`python scripts/build_docs.py` writes this page from the commands' help. In Python an option is a keyword
with underscores: `--max-stretch 2` is `max_stretch=2`. See [the interface](api.md) for those that differ.
"""


def page() -> str:
    commands: dict[tuple[str, str], list[str]] = {}
    for name, command in typer.main.get_command(app).commands.items():
        for one in command.params:
            if one.param_type_name == "option":
                spelled = " ".join(filter(None, [" / ".join([*one.opts, *one.secondary_opts]), one.metavar]))
                commands.setdefault((spelled.replace("|", "\\|"), one.help), []).append(name)
    rows = [[f"`{spelled}`", ", ".join(names), meaning] for (spelled, meaning), names in commands.items()]
    return f"{HEAD}\n{table(['Option', 'Commands', 'Meaning'], rows)}\n"


def write() -> None:
    PAGE.write_text(page(), encoding="utf-8")
