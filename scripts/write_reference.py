"""Write the reference page from the commands and the families' settings: write_reference.py docs/reference.md"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from tfcancer.cli import main
from tfcancer.models import family_named
from tfcancer.models.settings import Settings

SHOWN_FAMILIES = ("fusion", "deepcna-2d", "deepcna-1d", "charcnn", "resnet18")


def lines() -> Iterator[str]:
    yield "# Reference\n\n`make docs` writes this page from the commands and settings themselves.\n\n## Commands\n"
    root = click.Context(main, info_name="tfcancer")
    for name, command in main.commands.items():
        context = click.Context(command, root, name, terminal_width=116)
        yield f"### {name}\n\n```text\n{command.get_help(context)}\n```\n"
    yield "## Settings\n\n`--config` takes any of these.\n\n| setting | meaning |\n|---|---|"
    yield from (f"| `{name}` | {field.description} |" for name, field in Settings.model_fields.items())
    for name in SHOWN_FAMILIES:
        presets = {preset: one.model_dump(mode="json") for preset, one in family_named(name).presets.items()}
        title = "alexnet, resnet18 and resnet34" if name == "resnet18" else name
        yield f"\n### {title}\n\n| setting | {' | '.join(presets)} | meaning |\n|{'---|' * (len(presets) + 2)}"
        for setting, field in type(family_named(name).presets["default"]).model_fields.items():
            values = " | ".join(json.dumps(one[setting]).strip('"') for one in presets.values())
            yield f"| `{setting}` | {values} | {'' if setting in Settings.model_fields else field.description} |"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(lines()) + "\n")
