"""What every section of the config shares."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    """A docstring under a field is its help text."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]


def as_list(value: object) -> object:
    """For a setting that takes one value or several."""
    return value if isinstance(value, list | tuple) else [value]
