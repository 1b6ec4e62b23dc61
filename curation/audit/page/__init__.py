"""audit.html: one page that works offline."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from polars import DataFrame

from curation.agreement.text import alpha_cells, human_remark
from curation.audit.checks import overall_status
from curation.audit.checks.labels import panel_name
from curation.audit.evidence import Evidence
from curation.audit.finding import Finding
from curation.audit.page import figures
from curation.audit.page.clip_data import MOST_LISTED, MediaSource, clip_data
from curation.core.terminal import percent


def render_page(
    evidence: Evidence, findings: list[Finding], sweep: DataFrame, media: MediaSource, megabytes: float
) -> str:
    environment = Environment(
        loader=PackageLoader("curation.audit.page", "."), undefined=StrictUndefined, autoescape=True
    )
    environment.filters.update(percent=percent, thousands="{:,}".format)
    environment.globals.update(alpha_cells=alpha_cells, human_remark=human_remark, panel_name=panel_name)
    exits = figures.funnel_rows(evidence)
    lists = [fault.clips for finding in findings for fault in finding.faults] + [row["clips"] for row in exits]
    data, files = clip_data(evidence, lists, media, int(megabytes * 1e6))
    return environment.get_template("page.html.j2").render(
        info=evidence.release.info,
        evidence=evidence,
        findings=findings,
        verdict=overall_status(findings),
        exits=exits,
        list_number={id(clips): number for number, clips in enumerate(lists)},
        identity=id,
        most_listed=MOST_LISTED,
        disagreeing=evidence.items["modalities_disagree"].drop_nulls(),
        funnel=figures.funnel(evidence),
        baselines=figures.baselines(evidence),
        sweeps=figures.sweeps(sweep),
        confusions=figures.confusions(evidence),
        labels=figures.label_distributions(evidence),
        balance=figures.balance(evidence),
        cues=figures.cues_by_label(evidence),
        data=data,
        files=files,
    )
