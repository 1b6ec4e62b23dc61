"""A small Hub on loopback, written from what huggingface-hub's client sends and expects.

It proves that we drive the client correctly, not how the real Hub behaves.
"""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_only_for_the_loopback_hub"
REPO = r"([^/]+/[^/]+)"


class Refusal(Exception):
    def __init__(self, status, code=None, headers=None, content=b'{"error": "refused"}'):
        self.status, self.content = status, content
        self.headers = headers or {"Retry-After": "0", **({"X-Error-Code": code} if code else {})}


@dataclass
class Repository:
    private: bool
    gated: object = False
    commits: dict = field(default_factory=dict)  # files by commit
    tags: dict = field(default_factory=dict)
    head: str = ""

    def commit(self, files):
        self.head = hashlib.sha1(
            f"{self.head}{[(n, hashlib.sha1(c).hexdigest()) for n, c in files.items()]}".encode()
        ).hexdigest()
        self.commits[self.head] = files
        return self.head

    def resolve(self, revision):
        commit = self.head if revision in (None, "main") else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit


def _settings(asked):
    """Later clients send `visibility` in place of `private`."""
    return asked | ({"private": asked["visibility"] == "private"} if "visibility" in asked else {})


class Hub(ThreadingHTTPServer):
    """`faults` holds (route, status, when) and each fires once: instead of the route's work, or "after" it.

    A status of None hangs up. Headers and a body may follow.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.blobs, self.faults, self.calls, self.hooks = {}, {}, [], [], {}
        self.transfer = "basic"  # or xet, whose storage here can only refuse
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def repository(self, name):
        if name not in self.repositories:
            raise Refusal(404, "RepoNotFound")
        return self.repositories[name]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    ROUTES = (
        ("POST", "/api/repos/create", "create"),
        ("POST", "/api/validate-yaml", "validate"),
        ("PUT", r"/lfs/(\w+)", "upload"),
        ("POST", rf"/datasets/{REPO}\.git/info/lfs/objects/batch", "batch"),
        ("GET", rf"/datasets/{REPO}/resolve/([^/]+)/(.+)", "download"),
        ("PUT", rf"/api/datasets/{REPO}/settings", "settings"),
        ("GET", rf"/api/datasets/{REPO}/xet-write-token/([^/]+)", "xet_token"),
        ("GET", "/xet/.*", "xet_storage"),
        ("POST", "/xet/.*", "xet_storage"),
        ("GET", rf"/api/datasets/{REPO}/refs", "refs"),
        ("POST", rf"/api/datasets/{REPO}/preupload/([^/]+)", "preupload"),
        ("POST", rf"/api/datasets/{REPO}/commit/([^/]+)", "commit"),
        ("POST", rf"/api/datasets/{REPO}/tag/([^/]+)", "tag"),
        ("POST", rf"/api/datasets/{REPO}/paths-info/([^/]+)", "paths_info"),
        ("GET", rf"/api/datasets/{REPO}/tree/([^/]+)/?(.*)", "tree"),
        ("GET", rf"/api/datasets/{REPO}(?:/revision/([^/]+))?", "info"),
    )

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.query = parse_qs(urlsplit(self.path).query)
        try:
            status, headers, content = self.answer()
        except Refusal as refusal:
            status, headers, content = refusal.status, refusal.headers, refusal.content
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass

    def answer(self):
        hub, verb = self.server, self.command.replace("HEAD", "GET")
        routes = (
            (name, re.fullmatch(pattern, urlsplit(self.path).path))
            for method, pattern, name in self.ROUTES
            if method == verb
        )
        name, match = next(((name, match) for name, match in routes if match), (None, None))
        if not match:
            raise Refusal(404)
        arguments = [group and unquote(group) for group in match.groups()]
        public = name not in ("create", "commit", "tag", "settings") and not getattr(
            hub.repositories.get(match.lastindex and arguments[0]), "private", False
        )
        if not public and self.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise Refusal(401)
        hub.calls.append(name)
        hub.hooks.pop(name, lambda: None)()
        fault = next((fault for fault in hub.faults if fault[0] == name), None)
        result = getattr(self, name)(*arguments) if not fault or fault[2] == "after" else None
        if fault:
            hub.faults.remove(fault)
            raise Refusal(fault[1], None, *fault[3:])
        return result if isinstance(result, tuple) else (200, {}, json.dumps(result).encode())

    def files(self, name, revision):
        repository = self.server.repository(name)
        return repository.commits[repository.resolve(revision)]

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        known = name in self.server.repositories
        if not known:
            self.server.repositories[name] = Repository(_settings(asked).get("private", False))
            self.server.repositories[name].commit({".gitattributes": b"*.parquet filter=lfs"})
        return 409 if known else 200, {}, json.dumps({"url": f"{self.server.url}/datasets/{name}"}).encode()

    def validate(self):
        return {}

    def settings(self, name):
        vars(self.server.repository(name)).update(_settings(json.loads(self.body)))
        return {}

    def info(self, name, revision):
        repository = self.server.repository(name)
        siblings = [{"rfilename": path} for path in self.files(name, revision)]
        return {
            "id": name,
            "sha": repository.resolve(revision),
            "private": repository.private,
            "gated": repository.gated,
            "siblings": siblings,
        }

    def refs(self, name):
        tags = [
            {"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": commit}
            for tag, commit in self.server.repository(name).tags.items()
        ]
        return {"branches": [], "converts": [], "tags": tags}

    def preupload(self, name, revision):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        return {
            "files": [
                {"path": p, "uploadMode": "lfs" if p.endswith(".parquet") else "regular", "shouldIgnore": False}
                for p in paths
            ]
        }

    def batch(self, name):
        def actions(oid):
            return {} if oid in self.server.blobs else {"actions": {"upload": {"href": f"{self.server.url}/lfs/{oid}"}}}

        objects = [{**blob, **actions(blob["oid"])} for blob in json.loads(self.body)["objects"]]
        return {"objects": objects, "transfer": self.server.transfer}

    def xet_token(self, name, revision):
        access = {"Cas-Url": f"{self.server.url}/xet", "Access-Token": "x", "Token-Expiration": str(2**40)}
        return 200, {f"X-Xet-{key}": value for key, value in access.items()}, b"{}"

    def upload(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400)
        self.server.blobs[oid] = self.body
        return {}

    def commit(self, name, revision):
        repository, files = self.server.repository(name), dict(self.files(name, revision))
        for line in map(json.loads, self.body.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "header" and value.get("parentCommit", repository.head) != repository.head:
                raise Refusal(412)
            if kind in ("file", "lfsFile"):
                files[value["path"]] = (
                    base64.b64decode(value["content"]) if kind == "file" else self.server.blobs[value["oid"]]
                )
            if kind == "deletedFile":
                del files[value["path"]]
        commit = repository.commit(files)
        return {"commitUrl": f"{self.server.url}/datasets/{name}/commit/{commit}", "commitOid": commit}

    def tag(self, name, revision):
        repository, tag = self.server.repository(name), json.loads(self.body)["tag"]
        if tag in repository.tags:
            raise Refusal(409)
        repository.tags[tag] = repository.resolve(revision)
        return {}

    def entries(self, name, revision):
        files = self.files(name, revision)
        folders = {path.rsplit("/", depth)[0] for path in files for depth in range(1, path.count("/") + 1)}
        listed = [
            {"type": "file", "path": path, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
            for path, c in files.items()
        ]
        return listed + [{"type": "directory", "path": path, "oid": "0" * 40} for path in folders]

    def tree(self, name, revision, folder):
        deep = self.query.get("recursive", [""])[0].lower() == "true"
        inside = [entry for entry in self.entries(name, revision) if entry["path"].startswith(f"{folder}/".lstrip("/"))]
        if not inside:
            raise Refusal(404, "EntryNotFound")
        return [entry for entry in inside if deep or entry["path"].rpartition("/")[0] == folder]

    def paths_info(self, name, revision):
        return [
            entry for entry in self.entries(name, revision) if entry["path"] in parse_qs(self.body.decode())["paths"]
        ]

    def download(self, name, revision, path):
        if (content := self.files(name, revision).get(path)) is None:
            raise Refusal(404, "EntryNotFound")
        headers = {
            "X-Repo-Commit": self.server.repository(name).resolve(revision),
            "ETag": f'"{hashlib.sha1(content).hexdigest()}"',
        }
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return 206, headers, content[int(span[1]) : int(span[2] or len(content)) + 1]
        return 200, headers, content
