"""Keeps one comment for each config on the pull request. Whatever goes wrong here, the gate's result stands."""

from __future__ import annotations

import os
import time
from pathlib import Path
from urllib.parse import quote

import api
import step

# GitHub refuses a comment of more characters than this. Bytes are counted, which are never fewer.
LIMIT = 65_536
# The seconds to wait before each try.
PAUSES = [0, 1, 3]
REASONS = {
    "": "The job failed or was cancelled before the gate ended.",
    "2": "The gate refused to judge this change.",
    "3": "The unmutated code does not build, or does not pass.",
}


def answer() -> str:
    if step.given("answer"):
        return Path(step.given("answer")).read_text(encoding="utf-8").rstrip()
    # The error is not quoted: GitHub hides secrets in a log, and not in a comment.
    code = step.given("exit-code")
    reason = REASONS.get(code, f"The gate ended with exit code {code}.")
    return f"## Mutation gate: no answer\n\n{reason} The log of the run says more."


def footer(commit: str) -> str:
    # As character references, the signs in a path are neither Markdown nor HTML.
    config = "".join(it if it.isalnum() or it in "./-" else f"&#{ord(it)};" for it in step.config())
    run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    return f"<sub>This is about <code>{config}</code> at {commit}, from [this run]({run}).</sub>"


def within(room: int, text: str) -> str:
    if len(text.encode()) <= room:
        return text
    rest = "\n\nThe rest is in the job summary."
    return text.encode()[: room - len(rest)].rpartition(b"\n")[0].decode() + rest


def write(pull_request: api.PullRequest, commit: str, marker: str, body: str) -> None:
    latest, own = pull_request.read()
    if latest != commit:
        print("The pull request has a newer commit, so the comment is left to the run for that one.")
        return
    earlier = [id for id, text in own.items() if text.startswith(marker)]
    if not earlier:
        pull_request.add(body)
    # Two runs at once may each have added one.
    for id in earlier:
        pull_request.edit(id, body)


def main() -> None:
    event = step.event().get("pull_request")
    if not event:
        return
    pull_request, commit = api.PullRequest(event["node_id"], step.given("token")), event["head"]["sha"]
    marker = f"<!-- mutation gate: {quote(step.config())} -->"
    opening, ending = f"{marker}\n", f"\n\n{footer(commit)}"
    body = opening + within(LIMIT - len((opening + ending).encode()), answer()) + ending
    for pause in PAUSES:
        time.sleep(pause)
        try:
            # Each try reads the comments anew, since a write may have worked though its reply was lost.
            write(pull_request, commit, marker, body)
            return
        except api.Refused as cause:
            step.annotate(
                "notice",
                f"The token may not comment ({cause}), so the answer is only in the job summary. "
                "It needs `pull-requests: write`, which a pull request from a fork does not get.",
            )
            return
        except api.Failed as cause:
            failure = cause
    step.annotate("warning", f"Cannot write the comment, so an earlier one may be out of date: {failure}")


if __name__ == "__main__":
    main()
