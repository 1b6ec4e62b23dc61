"""The downloads, against a server on loopback that can cut, spoil and refuse its answers."""

import hashlib
import io
import random
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from curation.core.errors import InputError, MachineError
from curation.corpora import downloads
from curation.corpora.downloads import fetch_corpus
from curation.corpora.folder import Folder
from loopback_hub import TOKEN, Hub, Repository

WAV, FLV = "AudioWAV/1001_DFA_ANG_XX.wav", "VideoFlash/1001_DFA_ANG_XX.flv"
MEDIA = {name: random.Random(name).randbytes(300_000) for name in (WAV, FLV)}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def pointer(data):
    sha256 = hashlib.sha256(data).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize {len(data)}\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = next(name for name in self.server.files if self.path.endswith(name))
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((name, start))
        faults = self.server.faults.get(name)
        fault, body = faults.pop(0) if faults else None, self.server.files[name]
        if isinstance(fault, int) or start >= len(body):
            return self.send_error(fault or 416)
        start *= fault != "no ranges"
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        self.wfile.write({"cut": body[:150_000], "spoil": body[:99] + b"!!!!" + body[103:]}.get(fault, body)[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves both corpora at the real addresses' paths."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def here(url):
        return url and f"http://127.0.0.1:{server.server_port}{urlsplit(url).path}"

    corpora = {
        name: replace(
            corpus,
            archives=[*map(here, corpus.archives)],
            video_archives=(*map(here, corpus.video_archives),),
            lfs=here(corpus.lfs),
        )
        for name, corpus in downloads.OPEN_CORPORA.items()
    }
    monkeypatch.setattr(downloads, "OPEN_CORPORA", corpora)
    monkeypatch.setattr(downloads._append.retry, "sleep", lambda _: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tree = {"VideoDemographics.csv": "ActorID\n", "AudioMP3/a.mp3": pointer(b"a")}
    tree |= {name: pointer(data) for name, data in MEDIA.items()}
    server.files = {
        **MEDIA,
        "Speech_Actors_01-24.zip": zipped({"Actor_01/03-01-01-01-01-01-01.wav": MEDIA[WAV]}),
        "Song_Actors_01-24.zip": zipped({"Actor_01/03-02-01-01-01-01-01.wav": "song"}),
        **{f"Actor_{n:02}.zip": zipped({f"Actor_{n:02}/01-01-01-01-01-01-{n:02}.mp4": "take"}) for n in range(1, 25)},
        ".zip": zipped({f"CREMA-D-1658cd3/{name}": data for name, data in tree.items()}),
    }
    server.asked, server.faults = [], {}
    yield server
    server.shutdown()
    server.server_close()


def contents(folder):
    return {str(file): (folder / file).read_bytes() for file in Folder(folder).files}


def test_the_sound_comes_first_then_the_video_and_nothing_twice(server, tmp_path):
    (tmp_path / "VideoDemographics.csv").write_text("mine")
    fetch_corpus("crema-d", tmp_path, sound_only=True)
    assert contents(tmp_path) == {"VideoDemographics.csv": b"mine", WAV: MEDIA[WAV]}
    for _ in range(2):
        fetch_corpus("crema-d", tmp_path)
    assert contents(tmp_path) == {"VideoDemographics.csv": b"mine", **MEDIA}
    assert [name for name, _ in server.asked] == [".zip", WAV, ".zip", FLV]


def test_ravdess_has_49_archives_and_a_deleted_file_brings_back_just_its_own(server, tmp_path):
    fetch_corpus("ravdess", tmp_path)
    assert (len(server.asked), len(contents(tmp_path)), list(tmp_path.rglob("*.zip"))) == (49, 26, [])
    (tmp_path / "Actor_01/03-02-01-01-01-01-01.wav").unlink()
    fetch_corpus("ravdess", tmp_path)
    assert (server.asked[49:], len(contents(tmp_path))) == ([("Song_Actors_01-24.zip", 0)], 26)


@pytest.mark.parametrize("then", [None, "no ranges"])
def test_a_stopped_download_goes_on_where_it_was(server, tmp_path, then):
    server.faults[FLV] = ["cut", *[503] * 5, then]
    with pytest.raises(MachineError, match=r"HTTP 503.* run this command again"):
        fetch_corpus("crema-d", tmp_path)
    assert contents(tmp_path)[FLV] == pointer(MEDIA[FLV]).encode()
    server.asked.clear()
    fetch_corpus("crema-d", tmp_path)
    ((name, start),) = server.asked
    assert (name, 100_000 < start <= 150_000, contents(tmp_path)[FLV]) == (FLV, True, MEDIA[FLV])


@pytest.mark.parametrize(("reader", "name"), [("crema-d", WAV), ("ravdess", "Speech_Actors_01-24.zip")])
def test_a_damaged_download_is_never_kept(server, tmp_path, reader, name):
    server.faults[name] = ["spoil"]
    with pytest.raises(MachineError, match="arrived damaged"):
        fetch_corpus(reader, tmp_path, sound_only=True)
    fetch_corpus(reader, tmp_path, sound_only=True)
    assert MEDIA[WAV] in contents(tmp_path).values()


def test_a_file_that_is_gone_is_asked_for_once(server, tmp_path):
    server.faults[".zip"] = [404]
    with pytest.raises(MachineError, match="HTTP 404"):
        fetch_corpus("crema-d", tmp_path)
    assert len(server.asked) == 1


@pytest.mark.parametrize("name", ["../outside.wav", "{}/outside.wav"])
def test_no_path_in_an_archive_leads_outside(server, tmp_path, name):
    server.files["Speech_Actors_01-24.zip"] = zipped({"fine.wav": "", name.format(tmp_path): ""})
    with pytest.raises(InputError, match="leads outside"):
        fetch_corpus("ravdess", tmp_path / "corpus")
    assert contents(tmp_path) == {}


def test_a_hub_datasets_parquet_files_are_fetched_and_nothing_is_overwritten(tmp_path, monkeypatch):
    with Hub() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        for module in ("file_download", "constants"):  # the client fixes this at import
            monkeypatch.setattr(f"huggingface_hub.{module}.HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        hub.repositories["lab/speech"] = Repository(private=False)
        hub.repositories["lab/speech"].commit({"de/train.parquet": b"de", "fr/train.parquet": b"fr", "de/a.py": b"x"})
        downloads.fetch_dataset("lab/speech/de", tmp_path / "copy")
        assert list(map(str, Folder(tmp_path / "copy").files)) == ["de/train.parquet"]
        (tmp_path / "copy/de/train.parquet").write_text("edited")
        for name, message in {"lab/speech": "is left as it is", "lab/other": "no such name"}.items():
            with pytest.raises(InputError, match=message):
                downloads.fetch_dataset(name, tmp_path / "copy")
        hub.shutdown()
