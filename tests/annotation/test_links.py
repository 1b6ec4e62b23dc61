"""A table of links, with the real yt-dlp against a site on loopback."""

import json
import re
import shutil
from pathlib import Path

import pytest
from yt_dlp.extractor.generic import GenericIE
from yt_dlp.utils import ExtractorError

from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS
from curation.cli.stages.ingest import stamp
from curation.core import tables
from curation.core.errors import InputError
from curation.corpora.link_downloads import failure
from curation.corpora.sources import read_source
from curation.media.probe import probe
from curation.release.reader import Release
from helpers import SAMPLE, cli, ffmpeg, write_rows
from without_models import build

VIDEOS = [(SAMPLE / f"media/clip-0{n}.mp4").read_bytes() for n in (1, 2, 3)]


def with_links(bench, rows, **description):
    write_rows(bench.root / "data/web/links.csv", rows)
    bench.edit("sources/web.yaml", reader="links", language="en", faces=False, **description)
    return bench.set(sources={"web": "data/web"}).add_tasks(t={"media": "required"})


def fetch(*options):
    return cli("fetch", "web", "--pause", 0, *options)


def losses(bench):
    problems = tables.INGEST_PROBLEMS.read(bench.run("ingest").workspace.build, "web")
    return dict(problems.select("clip_id", "reason").rows())


def test_each_video_is_downloaded_once_and_a_second_fetch_asks_for_nothing(bench, site):
    site.pages = {
        "/-a.mp4": VIDEOS[0],
        "/short": "/-a.mp4",
        "/other/-a.mp4": VIDEOS[1],
        "/page": b'<html><title>A page</title><video src="/inside.mp4"></video></html>',
        "/inside.mp4": VIDEOS[2],
    }
    rows = [{"URL": site.url(path), "Start": start, "End": 1.5} for path in list(site.pages)[:4] for start in (0, 0.5)]
    with_links(bench, rows)
    assert set(losses(bench).values()) == {"link_unfetched"}
    assert "4 of 4 links have their video; 3 files" in fetch().stdout
    files = list(bench.root.glob("data/web/media/*.mp4"))
    assert sorted(file.read_bytes() for file in files) == sorted(VIDEOS)
    assert not any(file.name.startswith("-") for file in files)
    spans = read_source(bench.workspace, "web").spans.values()
    assert (len(spans), len({span["recording"] for span in spans}), losses(bench)) == (8, 3, {})

    before, site.requests = stamp(bench.workspace, "web"), []
    assert (fetch().exit_code, site.requests, stamp(bench.workspace, "web")) == (0, [], before)

    site.pages["/third"], site.breaks_at = "/-a.mp4", 1024  # enough to see what it is, but not to download it
    with_links(bench, [*rows, {"URL": site.url("/third")}])
    assert "5 of 5 links have their video; 3 files" in fetch().stdout


def test_picture_and_sound_that_come_apart_are_joined_to_the_same_bytes_each_time(bench, site, tmp_path):
    ffmpeg("-i", SAMPLE / "media/clip-01.mp4", "-c", "copy", "-f", "dash", tmp_path / "talk.mpd")
    site.pages = {f"/{path.name}": path.read_bytes() for path in tmp_path.glob("*.m*")}
    with_links(bench, [{"url": site.url("/talk.mpd")}])
    copies = []
    for _ in range(2):
        assert fetch().exit_code == 0
        (file,) = bench.root.glob("data/web/media/*.mp4")
        assert probe(file).picture and probe(file).sound
        copies.append(file.read_bytes())
        file.unlink()
    assert copies[0] == copies[1]
    assert not re.search(rb"Lavf\d", copies[0])  # a reader may have another ffmpeg


def test_lost_links_are_asked_for_once_and_passing_failures_again(bench, site):
    two = b'<html><video src="/a.mp4"></video><video src="/b.mp4"></video></html>'
    site.pages = {
        "/gone": 410,
        "/locked": 403,
        "/private-talk.mp4": 503,
        "/words": b"<html>No video.</html>",
        "/two": two,
    }
    with_links(bench, [{"id": path[1:], "url": site.url(path)} for path in site.pages])
    assert fetch().exit_code == 1
    lasting = {"gone": "link_removed", "locked": "link_private", "words": "link_unsupported", "two": "link_unsupported"}
    assert losses(bench) == lasting | {"private-talk.mp4": "link_failed"}

    site.pages, site.requests = site.pages | {"/private-talk.mp4": VIDEOS[0], "/locked": VIDEOS[1]}, []
    assert (fetch().exit_code, losses(bench)) == (0, lasting)
    assert {path for path, _ in site.requests} == {"/private-talk.mp4"}
    assert fetch("--again").exit_code == 0
    assert "locked" not in losses(bench)


def test_a_site_that_limits_the_rate_is_left_alone_until_the_next_fetch(bench, site, monkeypatch):
    site.pages = {"/a.mp4": VIDEOS[0], "/b.mp4": 429, "/c.mp4": VIDEOS[2]}
    with_links(bench, [{"id": path[1], "url": site.url(path)} for path in site.pages])
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    assert "raise --pause" in cli("fetch", "web").stderr
    assert (losses(bench), 5 in pauses) == ({"b": "link_failed", "c": "link_unfetched"}, True)
    assert "/c.mp4" not in dict(site.requests)


def test_a_crash_in_an_extractor_costs_only_its_link(bench, site, monkeypatch):
    site.pages, extract = {"/b.mp4": VIDEOS[0]}, GenericIE._real_extract
    monkeypatch.setattr(
        GenericIE, "_real_extract", lambda self, url: 1 / 0 if url.endswith("a.mp4") else extract(self, url)
    )
    with_links(bench, [{"id": name, "url": site.url(f"/{name}.mp4")} for name in "ab"])
    assert (fetch().exit_code, losses(bench)) == (1, {"a": "link_failed"})


def test_a_broken_download_resumes_where_it_stopped(bench, site):
    site.pages, site.breaks_at = {"/a.mp4": VIDEOS[0]}, 8192
    with_links(bench, [{"id": "a", "url": site.url("/a.mp4")}])
    assert (fetch().exit_code, losses(bench)) == (1, {"a": "link_failed"})
    site.breaks_at, site.requests = None, []
    assert (fetch().exit_code, site.requests[-1]) == (0, ("/a.mp4", 8192))
    assert [file.read_bytes() for file in bench.root.glob("data/web/media/*.mp4")] == [VIDEOS[0]]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Private video. Sign in if you've been granted access to this video", "link_private"),
        ("Video unavailable. The uploader has not made this video available in your country", "link_private"),
        ("Video unavailable. This video has been removed by the uploader", "link_removed"),
        ("Video unavailable", "link_removed"),
        ("Video unavailable. This content isn’t available.", "link_failed"),
        ("Video unavailable. This content isn't available, try again later.", "link_failed"),
        ("Sign in to confirm you’re not a bot.", "link_failed"),
        ("Unable to download API page: The read operation timed out", "link_failed"),
        ("Unable to download webpage: Failed to resolve 'private.example'", "link_failed"),
        ("Unable to download webpage: HTTP Error 503: The video is unavailable", "link_failed"),
        ("Unable to download JSON metadata: HTTP Error 404: Not Found", "link_removed"),
        ("unable to download video data: HTTP Error 403: Forbidden", "link_failed"),
    ],
)
def test_a_rate_limit_is_not_taken_for_a_removal(message, reason):
    assert failure(f"ERROR: [youtube] -deleted_01: {message}").reason == reason


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("talk.mp4", "line 2: 'talk.mp4' is not a web address"),
        ("--version", "is not a web address"),
        ("http://ann:secret@127.0.0.1/a.mp4", "line 2: the link holds a login"),
    ],
)
def test_a_table_is_refused_for_what_is_no_public_web_address(bench, url, message):
    with pytest.raises(InputError, match=message) as refusal:
        losses(with_links(bench, [{"url": url}]))
    assert "secret" not in str(refusal.value)


def test_cookies_open_a_private_video_and_their_file_is_left_as_it_is(bench, site, tmp_path):
    site.pages, site.cookie = {"/a.mp4": VIDEOS[0]}, "member=yes"
    with_links(bench, [{"id": "a", "url": site.url("/a.mp4")}])
    assert "1 link_private" in fetch().stdout
    (jar := tmp_path / "cookies.txt").write_text("member=yes")
    assert "is not a cookies.txt" in fetch("--again", "--cookies", jar).stderr
    jar.write_text(text := "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tmember\tyes\n")
    assert (fetch("--again", "--cookies", jar).exit_code, losses(bench), jar.read_text()) == (0, {}, text)


def test_fetch_says_which_sources_it_cannot_get(bench):
    assert "sample cannot be fetched" in cli("fetch", "sample").stderr
    assert "Add a line `crema-d: FOLDER`" in cli("fetch", "crema-d").stderr


def test_an_open_corpus_goes_to_the_folder_that_params_names(bench, monkeypatch):
    calls = []
    monkeypatch.setattr("curation.corpora.downloads.fetch_corpus", lambda *arguments: calls.append(arguments))
    bench.set(sources={"ravdess": "data/new"})
    assert cli("fetch", "ravdess", "--sound-only").exit_code == 0
    assert calls == [("ravdess", Path("data/new"), True)]


def test_a_row_is_footage_unless_it_has_times_a_label_or_votes(bench, site):
    site.pages = {f"/{name}.mp4": VIDEOS[0] for name in "abcd"}
    extras = {"a": {"title": "An interview", "speaker": "ann"}, "b": {"emotion": "sad"}, "c": {"end": 1}, "d": {}}
    with_links(bench, [{"id": name, "url": site.url(f"/{name}.mp4"), **extra} for name, extra in extras.items()])
    votes = [{"id": name, "rater": "r", "emotion": "sad"} for name in ("d", "a@0-900")]
    write_rows(bench.root / "data/web/votes.csv", votes)
    assert losses(bench)["a@0-900"] == "link_unfetched"
    fetch()
    corpus = read_source(bench.workspace, "web")
    assert (sorted(corpus.spans), corpus.spans["a@0-900"]["speaker"]) == (["a@0-900", "b", "c", "d"], "ann")
    assert [name for name, row in corpus.recordings.items() if row["uncut"]] == ["a"]


def test_the_audit_counts_the_loss_by_class_and_a_reader_fetches_the_rest(bench, site, tmp_path):
    site.pages = {"/a.mp4": VIDEOS[0], "/b.mp4": VIDEOS[1], "/d.mp4": 403}
    labels = {"a": "sad", "b": "happy", "c": "sad", "d": "sad"}
    with_links(bench, [{"id": n, "url": site.url(f"/{n}.mp4"), "end": 1, "emotion": e} for n, e in labels.items()])
    fetch()
    build(bench.set(release={"publish_to": "out"}), "release")
    bench.workspace.check_file.parent.mkdir()
    bench.workspace.check_file.write_text('{"tasks": {}}')
    evidence = Evidence.of_build(bench.workspace)
    assert [fault.text for fault in CHECKS["lost_links"].look(evidence, 0.6)] == [
        "web: 2 of 4 entries have no video (1 link_private, 1 link_removed).",
        "web, lost by emotion: sad 2 of 3 (66.7%), happy 0 of 1 (0.0%).",
    ]
    assert CHECKS["lost_links"].look(evidence, 0.7) == []

    edition = bench.publish().root / "out/study/0.1.0"
    assert Release.open(edition).items["withheld"].to_list() == ["media"] * 2
    site.requests, out = [], tmp_path / "reader" / "mine"
    assert cli("hydrate", edition, "--out", out).exit_code == 2
    (empty := tmp_path / "empty").mkdir()
    assert "add --fetch" in cli("hydrate", edition, "--out", out, "--source", f"web={empty}").stdout
    assert site.requests == []
    site.pages = {"/a.mp4": VIDEOS[2]}  # one video is replaced, and one removed
    result = json.loads(cli("hydrate", edition, "--out", out, "--fetch", "--pause", 0, "--json").stdout)
    assert [item["clip_id"] for item in result["different"]] == ["a"]
    assert [item["detail"].partition(":")[0] for item in result["missing"]] == ["link_removed"]


@pytest.mark.slow
@pytest.mark.parametrize("share", ["annotations", "ids"])
def test_a_stretch_that_raters_marked_is_hydrated_from_a_copy_of_the_source(bench, tmp_path, share):
    bench.add_source("s", [{"id": "a", "file": "a.mp4", "end": 0.6}], license={"share": share})
    (bench.root / "data/s/a.mp4").write_bytes(VIDEOS[0])
    bench.add_tasks(t={}).set(agreement={"min_raters": 1}, release={"publish_to": "out"})
    marked = write_rows(tmp_path / "ann.csv", [{"file": "a.mp4", "start": 0.7, "end": 1.5, "emotion": "sad"}])
    cli("annotate", "import", marked)
    build(bench, "release").publish()
    if share == "ids":
        shutil.copytree("votes", "data/s/votes")
    assert "Restored 1 items" in cli("hydrate", "out/study/0.1.0", "--source", "s=data/s").stdout


def test_the_original_picture_is_taken_and_not_a_larger_one_that_a_model_drew(bench, site, monkeypatch):
    site.pages = {"/original.mp4": VIDEOS[0], "/drawn.mp4": VIDEOS[1]}
    formats = [  # as yt-dlp's YouTube extractor marks them
        {"format_id": "18", "height": 360, "url": site.url("/original.mp4")},
        {"format_id": "137-sr", "format_note": "1080p, AI-upscaled", "height": 1080, "url": site.url("/drawn.mp4")},
    ]
    monkeypatch.setattr(GenericIE, "_real_extract", lambda *_: {"id": "a", "title": "A", "formats": formats})
    with_links(bench, [{"url": site.url("/watch")}])
    assert fetch().exit_code == 0
    assert [file.read_bytes() for file in bench.root.glob("data/web/media/*.mp4")] == VIDEOS[:1]


def test_links_that_fail_for_want_of_javascript_say_so_and_are_not_given_up(bench, site, monkeypatch):
    def extract(self, url):
        if not url.endswith("gone"):
            self.report_warning("n challenge solving failed: Ensure you have a JavaScript runtime", url[-1])
        raise ExtractorError("This video is unavailable", expected=True)

    monkeypatch.setattr(GenericIE, "_real_extract", extract)
    with_links(bench, [{"id": name, "url": site.url(f"/{name}")} for name in ("a", "b", "gone")])
    result = fetch()
    assert (result.stderr.count("challenge solving failed"), result.stdout.count("yt-dlp[default,deno]")) == (1, 2)
    assert losses(bench) == {"a": "link_failed", "b": "link_failed", "gone": "link_removed"}
