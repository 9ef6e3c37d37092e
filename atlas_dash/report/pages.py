"""What the report's and the inquiry's templates share."""

import jinja2

from atlas_dash.report import numbers


def templates_in(*packages: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("cases", "counted", "fixed", "p_value", "percent", "significant"):
        templates.filters[name] = getattr(numbers, name)
    return templates
