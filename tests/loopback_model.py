"""A chat endpoint on loopback that follows a script, and a small release to ask it about."""

import json
import re
import shutil
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from curation.release.shards import read_rows, write_shards
from helpers import EMOTIONS, Bench, cli, ffmpeg, labelled_clips


class Asked:
    def __init__(self, body, headers):
        self.body, self.headers = body, headers
        content = body["messages"][0]["content"]
        self.parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
        self.text = self.parts[-1]["text"]
        self.kinds = [part["type"] for part in self.parts[:-1]]

    def verdict(self, value):
        return json.dumps({re.findall(r'the one key "(verdict_\w+)"', self.text)[-1]: value})


@contextmanager
def serving(script, pages=None):
    """`script(asked)` gives a text, or a status with a body and headers. `server.asked` keeps the requests.

    `server.pages` has the JSON that a GET of each path gives.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send(200 if self.path in server.pages else 404, json.dumps(server.pages.get(self.path, {})), {})

        def do_POST(self):
            asked = Asked(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
            server.asked.append(asked)
            reply = script(asked)
            if isinstance(reply, str):
                usage = {"prompt_tokens": 10 + 100 * len(asked.kinds), "completion_tokens": 2}
                reply = 200, json.dumps({"choices": [{"message": {"content": reply}}], "usage": usage}), {}
            self.send(*reply)

        def send(self, status, body, headers):
            with suppress(ConnectionError):  # the client timed out, or was killed
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        server.pages = pages or {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def as_another_machine(server, monkeypatch, folder):
    """The server's address under a name that then counts as remote. Approvals are kept in `folder`."""
    monkeypatch.setattr("curation.measures.clients.approval.OWN_NAMES", [])
    monkeypatch.setattr("curation.measures.clients.approval.user_config_path", lambda _: folder)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "localhost")
    return server.url.replace("127.0.0.1", "localhost")


def small_release(folder):
    """24 items in each of two tasks, by 8 speakers. Each says "line N"; the first has a 3 s clip that fades to white.

    Media and cues are put straight into the shards, because the stages that make them need models.
    """
    clips = labelled_clips(24, speakers=8, id=lambda n: f"secret-name-{n:02}", feelings=lambda n: "angry;sad")
    bench = Bench(folder / "workspace", folder / "cache").add_source("study", clips)
    sets = {"question": "feelings", "kind": "multi", "prompt": "Which all? {choices}"}
    release = bench.add_tasks(one={"prompt": "Which one? {choices}"}, sets=sets).run("release").release
    picture = "color=black:s=128x64:r=10:d=3,fade=out:0:30:color=white"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=3", "-metadata", "title=secret", folder / "c.mp4")
    ffmpeg("-i", folder / "c.mp4", "-ar", 16000, folder / "c.wav")
    media = {
        kind: {"path": f"c.{suffix}", "bytes": (folder / f"c.{suffix}").read_bytes()}
        for kind, suffix in (("video", "mp4"), ("audio", "wav"))
    }
    for task, split, shard in release.shards:
        rows = list(read_rows(shard))
        for row in rows:
            number = int(row["clip_id"][-2:])
            row.update(transcript=f"line {number}", audio_cues=["secret pitch"], visual_cues=["secret smile"])
            row.update(**({} if number else {**media, "duration": 3.0}))
        write_shards(release.folder, task, split, rows)
    return shutil.move(release.folder, folder / "release")


def gold_of(text):
    """The answer in the task `one` to the item whose words are in `text`."""
    return EMOTIONS[int(re.search(r"line (\d+)", text)[1]) // 8]


def ask(command, release, server, *arguments):
    return cli(command, release, "--endpoint", server.url, "--model", "scripted", *arguments)


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
