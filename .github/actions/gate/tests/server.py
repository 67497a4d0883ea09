"""A mock of GitHub on loopback: a private repository, and the comments of one pull request."""

from __future__ import annotations

import base64
import json
import os
import re
import subprocess
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

# Whose each token is. The one of a fork can only read.
OWNERS = {"workflow-token": "github-actions", "fork-token": "github-actions", "app-token": "some-app"}
PULL_REQUEST = "PR_1"


@dataclass
class Comment:
    author: str
    body: str


class GitHub(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.folder = folder
        self.head = ""
        self.comments: list[Comment] = []
        # So many writes take effect, and are then answered with an error.
        self.lost_replies = 0

    def graphql(self, token: str, query: str, variables: dict[str, Any]) -> dict[str, Any]:
        if query.lstrip().startswith("query"):
            assert variables["id"] == PULL_REQUEST
            (size,) = map(int, re.findall(r"first: (\d+)", query))
            assert size <= 100
            return {"data": {"node": self.page(OWNERS[token], int(variables["after"] or 0), size)}}
        if token == "fork-token":
            return {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]}
        if len(variables["body"]) > 65_536:
            return {"errors": [{"type": "UNPROCESSABLE", "message": "Body is too long"}]}
        if "addComment" in query:
            assert variables["id"] == PULL_REQUEST
            self.comments.append(Comment(OWNERS[token], variables["body"]))
        else:
            # Whoever may write to a repository may edit the comments of others too.
            self.comments[int(variables["id"])].body = variables["body"]
        return {"data": {}}

    def page(self, viewer: str, start: int, size: int) -> dict[str, Any]:
        nodes = [
            {"id": str(id), "body": comment.body, "viewerDidAuthor": comment.author == viewer}
            for id, comment in enumerate(self.comments)
        ]
        info = {"hasNextPage": start + size < len(nodes), "endCursor": str(start + size)}
        return {"headRefOid": self.head, "comments": {"nodes": nodes[start : start + size], "pageInfo": info}}


class Handler(BaseHTTPRequestHandler):
    server: GitHub

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        logins = self.headers.get_all("Authorization", [])
        if len(logins) != 1:
            return self.reply(400 if logins else 401)
        scheme, token = logins[0].split()
        if scheme.lower() == "basic":
            token = base64.b64decode(token).decode().removeprefix("x-access-token:")
        if token not in OWNERS:
            return self.reply(401)
        if self.path == "/graphql":
            self.serve_api(token, json.loads(body))
        else:
            self.serve_git(body)

    do_GET = do_POST

    def serve_api(self, token: str, request: dict[str, Any]) -> None:
        answer = self.server.graphql(token, **request)
        if request["query"].startswith("mutation") and self.server.lost_replies > 0:
            self.server.lost_replies -= 1
            return self.reply(502)
        self.reply(200, "application/json", json.dumps(answer).encode())

    def serve_git(self, body: bytes) -> None:
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        printed = subprocess.run(["git", "http-backend"], env=env, input=body, stdout=subprocess.PIPE).stdout
        headers, _, content = printed.partition(b"\r\n\r\n")
        self.reply(200, re.findall(r"Content-Type: (\S+)", headers.decode())[0], content)

    def reply(self, status: int, kind: str = "text/plain", content: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        """The tests print what the action says, and not each request."""
