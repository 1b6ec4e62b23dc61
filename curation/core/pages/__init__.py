"""Templates, and the style and charts that all pages share."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from curation.core.errors import counted
from curation.core.terminal import percent


def _script_source(script: str) -> str:
    """How a content security policy names this script, so that no other one runs."""
    return f"sha256-{b64encode(sha256(script.encode()).digest()).decode()}"


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


_ENVIRONMENT = Environment(
    loader=PackageLoader("curation", "."),
    undefined=StrictUndefined,
    autoescape=select_autoescape(["html.j2"]),
    auto_reload=False,
)
_ENVIRONMENT.filters.update(
    percent=percent, counted=counted, thousands="{:,}".format, data_url=_data_url, script_source=_script_source
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # unsorted, so that a mapping keeps its order


def render_page(template: str, /, **values: Any) -> str:
    """A page, in which every value stays text. `template` is a path in the package `curation`."""
    return _ENVIRONMENT.get_template(template).render(**values)


def text_templates(filters: Mapping[str, Callable[..., Any]] | None = None, **options: Any) -> Environment:
    """The same templates for Markdown or LaTeX, whose own escaping comes as `filters` or as Jinja's `options`."""
    environment = _ENVIRONMENT.overlay(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, **options)
    environment.filters = {**_ENVIRONMENT.filters, **(filters or {})}
    return environment
