"""The settings' reference page: python -m tests.settings_page > docs/configuration.md"""

from collections.abc import Iterator
from typing import get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from model.config.file import Config, section_type
from model.config.sources import Table
from model.core.text import toml_value

OPENING = """# Configuration

<!-- Written by `python -m tests.settings_page` from the help text in model/config/. -->

An atlas is one `atlas.toml`. Paths are relative to it. It needs `[areas]` and one source of numbers:
`[counts]`, `[cases]`, `[follow_up]` or `[estimates]`. An unknown key is an error.
"""


def page() -> str:
    lines = [
        OPENING,
        "## Top level\n",
        *_rows({k: f for k, f in Config.model_fields.items() if not section_type(f.annotation)}),
    ]
    lines += [
        "\n## Any table\n",
        "Every section that reads a table takes these keys.\n",
        *_rows(Table.model_fields),
    ]
    for name, field in Config.model_fields.items():
        if section := section_type(field.annotation):
            lines.append(f"\n## [[{name}]]" if get_origin(field.annotation) is tuple else f"\n## [{name}]")
            lines += _section(section)
    return "\n".join(lines) + "\n"


def _section(section: type[BaseModel]) -> Iterator[str]:
    shared = Table.model_fields if issubclass(section, Table) else {}
    if about := " ".join(
        [*(section.__doc__ or "").split(), "It takes the keys of [any table](#any-table)." * bool(shared)]
    ).strip():
        yield f"\n{about}"
    if own := {name: field for name, field in section.model_fields.items() if name not in shared}:
        yield ""
        yield from _rows(own)


def _rows(fields: dict[str, FieldInfo]) -> Iterator[str]:
    yield "| Key | Default | Meaning |\n|---|---|---|"
    for name, field in fields.items():
        assert field.description, f"{name} has no help text"
        value = None if field.is_required() else field.get_default(call_default_factory=True)
        value = to_jsonable_python(value, exclude_none=True)
        default = (
            "required" * field.is_required() if value in (None, "", [], {}) else f"`{toml_value(value)}`"
        )
        yield f"| `{name}` | {default} | {' '.join(field.description.split())} |"


if __name__ == "__main__":
    print(page(), end="")
