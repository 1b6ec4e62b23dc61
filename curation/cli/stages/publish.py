"""Stop on a failed audit. Else publish, where there is a destination, and say what was built."""

from collections import defaultdict

from tabulate import tabulate

from curation.core.errors import InputError, counted
from curation.core.files import read_json
from curation.core.terminal import table
from curation.core.workspace.layout import Workspace
from curation.corpora.consent import require_clear_consent
from curation.release.audited import audit_mismatch
from curation.release.info import FILE
from curation.release.publish import Publication, clear_leftovers, publish
from curation.release.reader import Release
from curation.release.withdrawal import require_drops_applied
from curation.review.annotation.unrated import next_steps, nothing_built


def run(workspace: Workspace) -> None:
    clear_leftovers(workspace)
    waiting = next_steps(workspace)
    if nothing_built(workspace):
        earlier = f" {workspace.release} is from an earlier build." if (workspace.release / FILE).exists() else ""
        print(f"\nThere is no release yet.{earlier}\n{waiting}")
        return
    release, metrics = Release.open(workspace.release), workspace.quality / "metrics.json"
    if mismatch := audit_mismatch(release.folder, release.info, metrics):
        raise InputError(f"Nothing is published. {mismatch}")
    require_clear_consent(workspace)
    require_drops_applied(workspace, release)
    audited = read_json(metrics)
    by_status = defaultdict(list)
    for gate, status in audited["gates"].items():
        by_status[status].append(gate)
    report = workspace.quality / "audit.html"
    if failed := by_status["fail"]:
        raise InputError(
            f"The release was built, but failed its audit ({', '.join(failed)}) and is not published. "
            f"Read {report}; then fix the cause, or change the gate in quality/gates.yaml."
        )
    # A published version never changes, so none goes out without a source that its manifest counts on.
    held = Publication("no; first get the missing votes, or take their source out of the task")
    outcome = held if waiting else publish(workspace, release)
    if outcome.listing:
        print(f"\n{outcome.listing}")
    info = release.info
    clips = [
        [name, *(f"{counts[key]:,}" for key in ("ingested", "released", "left_out"))]
        for name, counts in audited["sources"].items()
    ]
    places = [
        [
            "Tasks",
            ", ".join(
                f"{name} {sum(part.items for part in task.splits.values()):,}" for name, task in info.tasks.items()
            ),
        ],
        ["Load", f'datasets.load_dataset("{info.benchmark}")'],
        ["Audit", f"{report} ({_verdict(by_status['warn'], by_status['skipped'])})"],
        ["Ledger", f"{workspace.quality / 'ledger.csv'} (or: mme-emotion explain CLIP)"],
        ["Published", outcome.summary],
    ]
    print(f"\nBuilt {info.benchmark} {info.version}: {audited['items']:,} items, fingerprint {info.fingerprint}\n")
    print(table(clips, ["source", "ingested", "released", "left out"]))
    print(f"\n{tabulate(places, tablefmt='plain')}")
    if waiting:
        print(f"\n{waiting}")


def _verdict(warned: list[str], skipped: list[str]) -> str:
    warnings = f", with warnings: {', '.join(warned)}" if warned else ""
    unchecked = f"; {counted(len(skipped), 'check')} did not run" if skipped else ""
    return f"passed{warnings}{unchecked}"
