"""Dash components with gaps, which the browser fills from the reader's view.

A gap names a setting of `callbacks.SETTINGS`, a field of `assets/view.js`, a fact of `assets/facts.js`, or a
field of the row that `each` is at. Dots reach inside: `first.title`. `assets/fill.js` is the other half.
"""

from typing import Any

from dash import html

from model.core.language import GAP

Template = Any  # a component, text, a gap, or a list of those


def slot(name: str) -> str:
    """The value itself, or its text where this is part of a longer string."""
    return f"\0{name}\0"


def when(name: str, cases: dict[str, Template], otherwise: Template = None) -> Template:
    """The case that the value names."""
    return {"gap": "when", "name": name, "cases": cases, "otherwise": otherwise}


def given(name: str, then: Template, otherwise: Template = None) -> Template:
    """`then`, unless the value is missing, false or empty."""
    return {"gap": "given", "name": name, "yes": then, "otherwise": otherwise}


def same(name: str, value: Template, then: Template = "true", otherwise: Template = "false") -> Template:
    return {"gap": "same", "name": name, "value": value, "yes": then, "otherwise": otherwise}


def each(name: str, row: Template) -> Template:
    return {"gap": "each", "name": name, "row": row}


def using(source: str, content: Template, **arguments: Any) -> Template:
    """`content`, with the further values that a function of `assets/panels.js` makes from `arguments`."""
    return {"gap": "using", "name": source, "content": content, "arguments": arguments}


def tag(kind: Any, children: Template = None, **properties: Any) -> Any:
    """An HTML component that counts no clicks, with `aria_x` and `data_x` for the hyphenated attributes."""
    named = {
        name.replace("_", "-") if name.startswith(("aria_", "data_")) else name: value
        for name, value in properties.items()
        if value is not None
    }
    return kind(children, disable_n_clicks=True, **named)


def button(label: Template, action: str, value: Template = "", **properties: Any) -> Any:
    """A click gives `value` to the setting called `action`, or to that function of `assets/actions.js`."""
    return tag(html.Button, label, type="button", data_action=action, value=value, **properties)


def filled(text: str, **components: Template) -> list[Template]:
    """A sentence with components in its gaps."""
    return [components[part] if at % 2 else part for at, part in enumerate(GAP.split(text)) if part]
