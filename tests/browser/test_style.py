"""What all pages share."""

import pytest

from chromium import HOSTILE, browser, page  # noqa: F401
from curation.core.pages import charts, text_templates
from curation.core.pages.charts import Axis, Estimate, Point

CHARTS = [
    charts.Bars("bars", [(HOSTILE, 3), ("b", 1200)]),
    charts.Stacks("stacks", ["x", "unknown"], [("a", [1, 3])]),
    charts.Dots("dots", ["x", "y"], [("a", [0.25, None])]),
    charts.Heatmap("heat", ["x", "y"], [("a", [1, 0.5]), ("b", [None, -1])], counts=[[8, 4], [0, 8]]),
    charts.Intervals("intervals", [Estimate("real", -12, (-20, -4)), Estimate("noise", 1, (-3, 5)), Estimate("c", 2)]),
    charts.Curves("named", "hum", "score", [("m", [Point("none", 60, (50, 70)), Point("loud", 30)])], [("blind", 25)]),
    charts.Curves("scatter", "steps", "score", [("m", [Point(3.5, 60)]), ("n", [Point(7, 20)])]),
    charts.Radar("radar", ["a", "b", "c"], [("m", [1, 0.5, 0.2])]),
]
PAGE = """{% extends "core/pages/base.html.j2" %}{% from "core/pages/charts.html.j2" import figures %}
{% block title %}charts{% endblock %}{% block body %}<main class="document">{{ figures(charts) }}</main>{% endblock %}
{% block script %}document.body.id = "ran" && 1 < 2;{% endblock %}"""
# The contrast of a cell's text with its colour over the page's, as WCAG 2 defines it.
CONTRAST = """cell => {
    const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const [paper, own] = [document.body, cell].map((node) => parts(getComputedStyle(node).backgroundColor));
    const behind = paper.map((value, at) => value + (own[at] - value) * (own[3] ?? 1));
    const linear = (value) => (value / 255 <= 0.04045 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const light = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, part, at) => sum + part * linear(colour[at]), 0.05);
    const ratio = light(behind) / light(parts(getComputedStyle(cell).color));
    return Math.max(ratio, 1 / ratio);
}"""


@pytest.mark.parametrize(
    ("values", "ticks"),
    [([0, 73], [0, 20, 40, 60, 80]), ([-0.3, 0.2], [-0.3, -0.2, -0.1, 0, 0.1, 0.2]), ([5], [5, 5.2, 5.4, 5.6, 5.8, 6])],
)
def test_an_axis_spans_its_values_in_round_steps(values, ticks):
    assert Axis.over(values).ticks == ticks


def test_every_chart_fits_a_phone_and_can_be_read_in_both_themes(page, tmp_path):  # noqa: F811
    path = tmp_path / "charts.html"
    path.write_text(text_templates(autoescape=True).from_string(PAGE).render(charts=CHARTS), encoding="utf-8")
    page.set_viewport_size({"width": 360, "height": 720})
    page.goto(path.as_uri())
    assert (page.title(), page.evaluate("document.body.id")) == ("charts", "true")
    assert page.locator("figure").count() == len(CHARTS)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".intervals .scale b").all_inner_texts() == ["●", "○", "●"]
    papers = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert min(cell.evaluate(CONTRAST) for cell in page.locator(".heat td").all()) >= 4.5
    assert len(papers) == 2
