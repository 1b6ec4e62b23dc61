"""audit.html: one page that works offline."""

from polars import DataFrame

from curation.agreement.text import alpha_cells, human_remark
from curation.audit.checks import overall_status, verdict_line
from curation.audit.checks.raters import panel_name
from curation.audit.evidence import Evidence
from curation.audit.finding import Finding
from curation.audit.page import figures
from curation.audit.page.clip_data import MediaSource, clip_data
from curation.audit.sweep import sweep_sentences
from curation.audit.text import touched
from curation.core import pages
from curation.core.tables import CLIP
from curation.release.channel_needs import channel_needs

_MOST_LISTED, _MOST_OF_A_TASK = 200, 500  # so that the page does not grow with the corpus


def render_page(
    evidence: Evidence, findings: list[Finding], sweep: DataFrame, media: MediaSource, megabytes: float
) -> str:
    exits = figures.funnel_rows(evidence)
    tasks = figures.task_rows(evidence)
    lists = {  # by the names that the template knows them by
        **{f"gate/{one.gate}/{at}": fault.clips for one in findings for at, fault in enumerate(one.faults)},
        **{f"task/{row['task']}": row["clips"] for row in tasks},
        **{row["name"]: row["clips"] for row in exits},
    }
    listed = {
        name: clips.head(_MOST_OF_A_TASK if name.startswith("task/") else _MOST_LISTED) for name, clips in lists.items()
    }
    data, files = clip_data(evidence, listed, media, int(megabytes * 1e6))
    return pages.render_page(
        "audit/page/page.html.j2",
        info=evidence.release.info,
        evidence=evidence,
        findings=findings,
        verdict=overall_status(findings),
        verdict_line=verdict_line(finding.status for finding in findings),
        needs=channel_needs(evidence.stress),
        exits=exits,
        tasks=tasks,
        clip_count=evidence.items.select(CLIP).n_unique(),
        guessers=figures.guessers(evidence),
        sentences=sweep_sentences(evidence),
        lists=lists,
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
        touched=touched,
        alpha_cells=alpha_cells,
        human_remark=human_remark,
        panel_name=panel_name,
    )
