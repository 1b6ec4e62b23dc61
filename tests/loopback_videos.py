"""A small video site on loopback, for the real yt-dlp to download from."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its bytes, to a status, or to the path that it redirects to."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = {}, []
        self.breaks_at = None  # no byte past this one is sent
        self.cookie = None  # that every request must have

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}{path}"

    def handle_error(self, request, client_address):
        pass  # yt-dlp hangs up once it has seen a video's first bytes


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        site.requests.append((path, start))
        page = site.pages.get(path, 404) if self.headers.get("Cookie") == site.cookie else 401
        if isinstance(page, int):
            return self.send_error(page)
        self.send_response(302 if isinstance(page, str) else 206 if start else 200)
        if isinstance(page, str):
            self.send_header("Location", site.url(page))
            return self.end_headers()
        self.send_header("Content-Type", "text/html" if page.startswith(b"<") else "video/mp4")
        self.send_header("Content-Length", str(len(page) - start))
        self.send_header("Content-Range", f"bytes {start}-{len(page) - 1}/{len(page)}")
        self.end_headers()
        self.wfile.write(page[start : site.breaks_at])

    def log_message(self, *arguments):
        pass


@contextmanager
def video_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()
