"""Vega-Lite charts, drawn as SVG when the page is built, so that it needs no script or network to show them."""

from base64 import b64encode
from typing import Any

import vl_convert

Spec = dict[str, Any]
Rows = list[dict[str, Any]]
BLUE = "#3b6ea5"
COLOURS = [BLUE, "#e08a2e", "#4f9d69", "#c9504d", "#8a6bb8", "#8c6d54", "#d67fb3", "#6f7782", "#b0a92f", "#3fb0c2"]
_STYLE = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "range": {"category": COLOURS},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "gridColor": "#eceef1",
        "labelLimit": 190,
    },
    "legend": {"labelFontSize": 11, "labelLimit": 260, "symbolLimit": 14},
    "title": {"fontSize": 13, "anchor": "start", "offset": 8, "limit": 520},
}


def as_image(rows: Rows, spec: Spec, title: str | None = None) -> str:
    """The address of an image. In an <img>, text from a corpus can do nothing but be shown."""
    chart = {"data": {"values": rows}, "config": _STYLE, **spec, **({"title": title} if title else {})}
    return "data:image/svg+xml;base64," + b64encode(vl_convert.vegalite_to_svg(chart).encode()).decode()


def names(field: str, **more: Any) -> Spec:
    """A channel of names, in the order of the rows."""
    return {"field": field, "type": "nominal", "sort": None, "title": None, **more}


def amounts(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def bars(counts: list[tuple[str, int]], title: str) -> str:
    encoding = {
        "y": names("name", axis={"ticks": False, "domain": False, "labelPadding": 5}),
        "x": amounts("count", axis=None),
    }
    layers = [
        {"mark": {"type": "bar", "color": BLUE}},
        {
            "mark": {"type": "text", "align": "left", "dx": 3, "fontSize": 11},
            "encoding": {"text": amounts("count", format=",")},
        },
    ]
    rows = [{"name": name, "count": count} for name, count in counts]
    return as_image(rows, {"width": 170, "height": {"step": 17}, "encoding": encoding, "layer": layers}, title)


def heatmap(rows: Rows, title: str, scale: Spec, number_format: str, dark: str) -> str:
    """`rows` have `row`, `column` and `value`. `dark` is the test for a cell that needs white text."""
    colour = {"condition": {"test": dark, "value": "white"}, "value": "#222"}
    layers = [
        {"mark": "rect", "encoding": {"color": amounts("value", scale=scale, legend=None)}},
        {
            "mark": {"type": "text", "fontSize": 10},
            "encoding": {"text": amounts("value", format=number_format), "color": colour},
        },
    ]
    bare = {"ticks": False, "domain": False, "labelPadding": 5}
    encoding = {"y": names("row", axis=bare), "x": names("column", axis={**bare, "labelAngle": -40})}
    return as_image(rows, {"width": {"step": 38}, "height": {"step": 21}, "encoding": encoding, "layer": layers}, title)
