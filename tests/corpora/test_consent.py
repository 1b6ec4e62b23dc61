"""Nothing of those who did not agree is read on. Ingesting opens no media, so each file is a few bytes."""

import polars as pl
import pytest

from corpora.reading import Read, write
from curation.core.digests import file_digest
from curation.core.errors import InputError
from curation.corpora.consent import refusals, refused_copies, require_clear_consent


def test_only_what_has_a_yes_is_used(tmp_path):
    clips = """id,file,speaker,consent,emotion
        yes,yes.wav,ann,,sad
        own_yes,own_yes.wav,ann,yes,sad
        unlisted,unlisted.wav,bo,,sad
        own_no,own_no.wav,cy,no,sad
        refused,refused.wav,,,sad
        copy,copy.wav,ed,yes,sad
        second,second.wav,DEE,yes,sad
        deleted,deleted.wav,,,sad
        lost,lost.wav,,,sad
        excluded,excluded.wav,ann,excluded,sad"""
    recordings = """file,participant,consent
        yes.wav,ann,Yes
        refused.wav,dee,withdrawn
        deleted.wav,,no
        lost.wav,,yes
        uncut/blank.mp4,,"""
    media = [f"{name}.wav" for name in "yes own_yes unlisted own_no second excluded".split()]
    files = {
        **dict.fromkeys([*media, "uncut/blank.mp4", "uncut/unlisted.mp4"]),
        **dict.fromkeys(["refused.wav", "copy.wav", "uncut/again.mp4"], "the same bytes"),
        "clips.csv": clips,
        "recordings.csv": recordings + "\nuncut/again.mp4,,yes",
        "votes.csv": "id,rater,mood\nyes,r,sad\nsecond,r,sad\nuncut/blank@0-900,r,sad",
    }
    read = Read(write(tmp_path, files), reader="table")
    assert set(read.spans) == {clip for clip, _ in read.labels} == {"yes", "own_yes", "lost"}
    assert (read.files, set(read.votes["clip_id"])) == (["own_yes.wav", "yes.wav"], {"yes"})
    assert read.cases == {
        **dict.fromkeys(["own_no", "refused", "deleted", "excluded", "deleted.wav"], "refused"),
        **dict.fromkeys(["unlisted", "uncut/blank.mp4", "uncut/blank@0-900", "uncut/unlisted.mp4"], "unanswered"),
        **dict.fromkeys(["copy", "uncut/again.mp4"], "copy"),
        "second": "mixed",
    }
    ledger = read.problems.filter(pl.col("clip_id") != "lost")
    assert set(ledger["reason"]) == {"no_consent"}
    assert ledger["clip_id"].is_unique().all()
    assert ledger.filter(clip_id="refused")["detail"].item() == "recordings.csv, line 3: consent is withdrawn"


def test_a_refused_stretch_takes_those_that_overlap_it_unless_each_person_has_a_channel(tmp_path):
    clips = """id,file,start,end,channel,consent
        no,talk.wav,2,4,1,no
        over,talk.wav,3,5,,yes
        after,talk.wav,3.95,6,,yes
        apart,talk.wav,2,4,2,yes"""
    read = Read(write(tmp_path, {"clips.csv": clips, "talk.wav": None}), reader="table")
    assert (set(read.spans), read.cases) == ({"after", "apart"}, {"no": "refused", "over": "copy"})


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        ({"no/sad/1.wav": None, "yes/sad/2.wav": None}, {"reader": "folders", "folders": ["consent", "emotion"]}),
        ({"no_1.wav": None, "yes_2.wav": None}, {"reader": "pattern", "pattern": r"(?P<consent>\w+)_\d"}),
        (
            {"t.csv": "path,agreed\n1.wav,nein\n2.wav,ja", "1.wav": None, "2.wav": None},
            {
                "reader": "table",
                "table": "t",
                "columns": {"file": "path", "consent": "agreed"},
                "values": {"consent": {"ja": "yes", "nein": "no"}},
            },
        ),
        (
            {"links.csv": "id,url,start,consent\n1,http://a.example/1,0,no\n2,http://a.example/2,0,y"},
            {"reader": "links"},
        ),
    ],
)
def test_every_general_reader_knows_consent(tmp_path, files, keys):
    assert [name[-1] for name in Read(write(tmp_path, files), **keys).spans] == ["2"]


def test_a_misspelt_column_is_not_taken_for_a_question(tmp_path):
    with pytest.raises(InputError, match="no column 'consent', but there is 'consent_given'"):
        Read(write(tmp_path, {"clips.csv": "id,file,Consent given\na,,no"}), reader="table")


def test_mixed_answers_stop_publishing_and_a_copy_is_known_in_another_source(bench):
    def ingest(second):
        rows = [{"id": name, "file": f"{name}.wav", "speaker": "ann", "consent": word} for name, word in second.items()]
        bench.add_source("study", rows).add_tasks(t={})
        write(bench.root / "data/study", {"a.wav": None, "b.wav": None})
        return bench.run("ingest").workspace

    workspace = ingest({"a": "yes", "b": "withdrawn"})
    with pytest.raises(InputError, match=r"study, clips.csv, line 3: consent is withdrawn, but clips.csv, line 2"):
        require_clear_consent(workspace)
    workspace = ingest({"a": "yes", "b": "excluded"})
    require_clear_consent(workspace)
    assert refusals(workspace)["clip_id"].to_list() == ["b"]
    digests = [file_digest(bench.root / "data/study" / name) for name in ("a.wav", "b.wav")]
    others = pl.DataFrame({"source": "other", "clip_id": ["x", "y"], "sha256": digests})
    assert [(row["clip_id"], row["reason"]) for row in refused_copies(workspace, others)] == [("y", "no_consent")]
