"""A pull request's comments, through GraphQL, since the REST API does not tell a workflow's token whose it is."""

from __future__ import annotations

import http.client
import json
import os
import urllib.request
from dataclasses import dataclass
from typing import Any

READ = """
query($id: ID!, $after: String) {
  node(id: $id) {
    ... on PullRequest {
      headRefOid
      comments(first: 100, after: $after) { nodes { id body viewerDidAuthor } pageInfo { hasNextPage endCursor } }
    }
  }
}"""
ADD = "mutation($id: ID!, $body: String!) { addComment(input: {subjectId: $id, body: $body}) { clientMutationId } }"
EDIT = "mutation($id: ID!, $body: String!) { updateIssueComment(input: {id: $id, body: $body}) { clientMutationId } }"


class Refused(Exception):
    """The token has no right to do this."""


class Failed(Exception):
    """Another try may work."""


@dataclass
class PullRequest:
    id: str
    token: str

    def read(self) -> tuple[str, dict[str, str]]:
        """Its latest commit, and the text of each comment that the token's owner wrote, by id."""
        own: dict[str, str] = {}
        after = None
        while True:
            node = self.ask(READ, id=self.id, after=after)["node"]
            comments, page = node["comments"]["nodes"], node["comments"]["pageInfo"]
            own.update({comment["id"]: comment["body"] for comment in comments if comment["viewerDidAuthor"]})
            if not page["hasNextPage"]:
                return node["headRefOid"], own
            after = page["endCursor"]

    def add(self, body: str) -> None:
        self.ask(ADD, id=self.id, body=body)

    def edit(self, comment: str, body: str) -> None:
        self.ask(EDIT, id=comment, body=body)

    def ask(self, query: str, **variables: str | None) -> Any:
        data = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(os.environ["GITHUB_GRAPHQL_URL"], data, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                answer = json.load(response)
        except (OSError, http.client.HTTPException, json.JSONDecodeError) as cause:
            raise Failed(str(cause)) from cause
        # GraphQL reports its errors with the status 200.
        for error in answer.get("errors", []):
            if error.get("type") in ["FORBIDDEN", "INSUFFICIENT_SCOPES", "NOT_FOUND"]:
                raise Refused(error["message"])
            raise Failed(error["message"])
        return answer["data"]
