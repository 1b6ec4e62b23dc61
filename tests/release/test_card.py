"""What the card, the terms and eval.yaml say, and what the licences forbid."""

import numpy as np
import polars as pl
import pytest
import soundfile
from ruamel.yaml import YAML

from curation import InputError
from curation.core.workspace.sources import License, Source
from curation.release.imported import write_imported
from curation.release.licences import known_licence, require_permitted
from helpers import labelled_clips

CITATION = "@article{a_b,\n  title={One ``` & <two>}\n}"
SPELLINGS = {
    "cc-by-nc-nd-4.0": "licenses/by-nc-nd/4.0/",
    "CC BY-ND 3.0": "licenses/by-nd/3.0/",
    "Creative Commons Attribution-NonCommercial-NoDerivatives 4.0 International License": "licenses/by-nc-nd/4.0/",
    "https://creativecommons.org/licenses/by-nd/4.0/deed.en": "licenses/by-nd/4.0/",
    "cc_by_sa_4": "licenses/by-sa/4.0/",
    "CC-BY-NoDerivs": "creativecommons.org/licenses/",
    "CC0": "zero/1.0/",
    "https://opendatacommons.org/licenses/odbl/1-0/": "odbl/1-0/",
    "ODC-By": "licenses/by/1-0/",
    "MIT License": "license/mit",
    "Apache License 2.0": "LICENSE-2.0",
    "GPLv3": "gpl-3.0.html",
}


def test_a_licence_is_known_in_its_usual_spellings():
    for name, link in SPELLINGS.items():
        licence = known_licence(License(name=name))
        assert (licence.url.endswith(link), licence.forbids_changes) == (True, "nd" in link or "Derivs" in name), name
    assert known_licence(License(name="ours", url="http://creativecommons.org/licenses/by-nd/2.5")).forbids_changes
    assert [known_licence(License(name=name)) for name in ("unknown", "mitre-agreement")] == [None, None]


def test_a_set_of_sounds_is_credited_and_is_not_published_altered_under_no_derivatives(tmp_path):
    soundfile.write(wav := tmp_path / "a.wav", np.zeros(1600), 16_000)
    item = {"task": "t", "split": "test", "clip_id": "a", "prompt": "?", "answer": ["sad"], "choices": ["sad", "glad"]}
    item |= {"audio": str(wav), "duration": 0.1, "media_sha256": "0", "language": "pl"}

    def release(share, **changes):
        source = Source(reader="table", citation=CITATION, license={"name": "CC BY-ND 4.0", "share": share})
        items = pl.DataFrame([item | changes])
        return write_imported(tmp_path / "out", items, benchmark="b", kinds={"t": "single"}, source=source)

    require_permitted(release("media"))
    card, terms = ((tmp_path / "out" / name).read_text() for name in ("README.md", "LICENSE.md"))
    header = YAML(typ="safe").load(card.split("---")[1])
    assert (header["task_categories"], header["language"]) == (["audio-classification"], ["pl"])
    assert header["license"] == "cc-by-nd-4.0"
    for text in (card, terms):
        assert f"\n````bibtex\n{CITATION}\n````\n" in text
        assert "https://creativecommons.org/licenses/by-nd/4.0/" in text
    for change in ({"variant": '{"noise_snr_db":5.0}'}, {"crop": "0,0,0.5,1"}):
        require_permitted(release("annotations", **change))
        with pytest.raises(InputError, match=r"CC BY-ND 4\.0 forbids passing on altered media, and 1 items of t"):
            require_permitted(release("media", **change))


def test_an_edition_names_its_lowered_gates_and_lists_its_tasks_for_the_hub(bench):
    bench.add_source("s", labelled_clips(12)).add_tasks(t={}, no={})
    bench.edit("quality/gates.yaml", clip={"duplicate": "warn"}, release={"leakage": "warn", "overlap": "fail"})
    bench.set(release={"version": "1.0.0", "publish_to": "out"}).run("release").publish()
    edition = bench.root / "out/study/1.0.0"
    lowered = (edition / "README.md").read_text().split("## Lowered gates")[1].split("##")[0]
    assert [line for line in lowered.splitlines() if line.startswith("-")] == [
        "- duplicate: action warn in place of drop",
        "- leakage: action warn in place of fail",
    ]
    listed = YAML(typ="safe").load(edition / "eval.yaml")
    assert (listed["name"], listed["evaluation_framework"]) == ("study", "inspect-ai")
    assert listed["tasks"] == [{"id": name, "config": name, "split": "test"} for name in ("t", "no")]
