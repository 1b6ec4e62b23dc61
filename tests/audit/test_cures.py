"""A finding's lines, pasted into the manifest, make it go, and cost what it said."""

import json

import pytest
from ruamel.yaml import YAML

from curation.audit.cures import cured_findings
from curation.audit.evidence import Evidence
from curation.evaluation.reference import reference_scores
from helpers import EMOTIONS, cli, labelled_clips, write_json

SHARES = {"train": 0.5, "test": 0.5}
LINES = ["Get out!", "What a day!", "Oh dear."]


def findings(bench):
    """Without the stage `check`, which loads the release in another process."""
    workspace = bench.run("release").workspace
    write_json(workspace.check_file, {"tasks": reference_scores(bench.release)})
    return {finding.gate: finding for finding in cured_findings(workspace, Evidence.of_build(workspace))}


def paste(bench, lines):
    yaml = YAML(typ="safe")
    tasks = yaml.load(bench.workspace.manifest_file)["tasks"]
    for name, keys in yaml.load(lines)["tasks"].items():
        tasks[name] |= keys | {"from": tasks[name]["from"] | keys.get("from", {})}
    bench.edit("manifests/study.yaml", tasks=tasks)


def mostly(n, told):
    """The label's place, for two clips in three; for the third, any."""
    return told if n // 36 % 3 else n // 108 % 3


CURABLE = {
    "constant_answer": (108, {"emotion": lambda n: EMOTIONS[min(2, n // 12 % 5)]}, {"t": {}}),
    "text_shortcut": (324, {"text": lambda n: LINES[mostly(n, n // 12 % 3)]}, {"t": {}}),
    "metadata_shortcut": (324, {"emotion": lambda n: EMOTIONS[mostly(n, n % 3)]}, {"t": {}}),
    "imbalance": (108, {"emotion": lambda n: "sad" if n < 4 else EMOTIONS[n % 2]}, {"t": {}}),
    "few_items": (108, {}, {"t": {"from": {"s": 20}}}),
    "leakage": (108, {}, {"a": {"splits": SHARES}, "b": {}}),
    "official_leakage": (108, {"split": lambda n: ["train", "test"][n // 54]}, {"t": {"splits": "official"}}),
    "overlap": (108, {"group": lambda n: n % 36}, {"t": {"splits": SHARES}}),
    "answer_in_prompt": (108, {"text": lambda n: "So Sad." if n // 12 % 3 == 2 and n % 2 else f"line {n}"}, {"t": {}}),
}


@pytest.mark.parametrize("gate", CURABLE)
def test_the_lines_cure_the_finding_at_their_cost(bench, gate):
    count, columns, tasks = CURABLE[gate]
    cure = findings(bench.add_source("s", labelled_clips(count, **columns)).add_tasks(**tasks))[gate].cure
    before = len(bench.items)
    paste(bench, cure.lines)
    # After its cure, no task has an official split, and the other gate judges the new one.
    assert findings(bench)["leakage" if gate == "official_leakage" else gate].status == "pass"
    assert (before - len(bench.items), cure.whole) == (cure.cost, True)


def test_a_split_that_lacks_a_class_is_found_and_cured(bench):
    bench.add_source("s", labelled_clips(108)).add_tasks(t={"splits": SHARES}).run()
    trained = sorted(set(bench.items.filter(split="train")["group"]))[:2]
    rare = {int(group.rpartition("p")[2]) for group in trained}
    clips = labelled_clips(108, emotion=lambda n: EMOTIONS[n // 12 % (3 if n % 12 in rare else 2)])
    found = findings(bench.add_source("s", clips))["imbalance"]
    assert [fault.text for fault in found.faults] == ["t: test has no item of sad."]
    paste(bench, found.cure.lines)
    assert findings(bench)["imbalance"].status == "pass"


def test_a_rule_of_the_curators_own_is_a_finding_and_the_command_gives_the_cost(bench):
    bench.add_source("s", labelled_clips(108, age=lambda n: 10 if n < 9 else 30))
    bench.add_tasks(t={"where": "clip_id != 'c107'"})
    findings(bench.edit("quality/gates.yaml", clip={"minors": {"where": "age >= 18", "action": "warn"}}))
    cure = bench.run("audit", start="audit").metrics["cures"]["minors"]
    paste(bench, cure["lines"])
    assert (findings(bench)["minors"].status, len(bench.items), cure["cost"]) == ("pass", 98, 9)

    findings(bench.add_tasks(t={"from": {"s": 20}}))
    bench.run("audit", start="audit")
    printed = json.loads(cli("audit", bench.workspace.release, "--out", bench.root / "a.html", "--json").stdout)
    assert next(check for check in printed["checks"] if check["gate"] == "few_items")["cure"]["cost"] == -18


def test_cures_that_set_one_key_come_as_one(bench):
    def label(n):
        return EMOTIONS[0] if n % 5 == 0 else EMOTIONS[mostly(n, n % 3)]

    found = findings(bench.add_source("s", labelled_clips(324, emotion=label)).add_tasks(t={}))
    assert found["constant_answer"].cure == found["metadata_shortcut"].cure
    paste(bench, found["constant_answer"].cure.lines)
    assert {findings(bench)[gate].status for gate in ("constant_answer", "metadata_shortcut")} == {"pass"}


def test_a_forecast_equals_the_build(bench):
    clips = labelled_clips(108)
    cast = [
        {
            "id": clip["id"],
            "rater": f"r{rater}",
            "emotion": clip["emotion"] if rater >= n % 4 else EMOTIONS[(n // 12 + 1) % 3],
        }
        for n, clip in enumerate(clips)
        for rater in range(10)
    ]
    bench.add_source("s", clips, cast).add_tasks(t={"from": {"s": 60}, "balance": True})
    forecast = {row["min_agreement"]: row["kept"] for row in bench.run("audit").metrics["sweep"]["t"]}
    built = {limit: len(bench.set(agreement={"min_share": limit}).run().items) for limit in (0.9, 1.0)}
    assert built == {limit: forecast[limit] for limit in built} == {0.9: 54, 1.0: 27}
