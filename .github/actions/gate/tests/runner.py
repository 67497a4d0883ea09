"""Carries out `action.yml` as GitHub's runner does, as far as this action needs."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import yaml

ACTION = Path(__file__).resolve().parents[1]


class Job:
    """One use of the action, on a fresh machine. Only the folder `caches` outlives it."""

    def __init__(self, env: dict[str, str], caches: Path, token: str, inputs: dict[str, str]) -> None:
        self.env, self.caches = env, caches
        self.exit_code, self.log = 0, ""
        self.context = {"github.token": token}
        action = yaml.safe_load(Path(env["GITHUB_ACTION_PATH"], "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        for name, declared in action["inputs"].items():
            self.context[f"inputs.{name}"] = inputs.get(name, self.expand(declared["default"]))
        shutil.rmtree(env["RUNNER_TEMP"], ignore_errors=True)
        os.mkdir(env["RUNNER_TEMP"])
        for step in action["runs"]["steps"]:
            if self.holds(step.get("if", "success()")):
                outputs = self.run(step) if "run" in step else self.use(step)
                self.context.update({f"steps.{step.get('id')}.outputs.{name}": it for name, it in outputs.items()})
        self.outputs = {name: self.expand(declared["value"]) for name, declared in action["outputs"].items()}

    def expand(self, text: str) -> str:
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.context.get(found[1], ""), text)

    def holds(self, condition: str) -> bool:
        if "()" not in condition:
            condition += " && success()"
        statuses = {"success()": self.exit_code == 0, "always()": True, "!cancelled()": True}

        def is_true(term: str) -> bool:
            if term in statuses:
                return statuses[term]
            name, operator, literal = term.split()
            return (self.context.get(name, "").lower() == literal.strip("'")) == (operator == "==")

        return all(is_true(term.strip()) for term in condition.split("&&"))

    def run(self, step: dict[str, Any]) -> dict[str, str]:
        assert "${{" not in step["run"], "the runner would paste a user's text into this script"
        files = {name: Path(self.env["RUNNER_TEMP"], name) for name in ["GITHUB_OUTPUT", "GITHUB_PATH"]}
        env = self.env | {name: self.expand(value) for name, value in step["env"].items()}
        for name, file in files.items():
            file.write_text("")
            env[name] = str(file)
        command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        ran = subprocess.run(command, cwd=env["GITHUB_WORKSPACE"], env=env, capture_output=True, text=True)
        self.log += ran.stdout + ran.stderr
        if not step.get("continue-on-error"):
            self.exit_code = self.exit_code or ran.returncode
        self.env["PATH"] = ":".join([*files["GITHUB_PATH"].read_text().splitlines(), self.env["PATH"]])
        outputs = re.findall(r"(.+)<<(.+)\n((?s:.*?))\n\2\n", files["GITHUB_OUTPUT"].read_text())
        return {name: value for name, _, value in outputs}

    def use(self, step: dict[str, Any]) -> dict[str, str]:
        given = {name: self.expand(value) for name, value in step["with"].items()}
        exact = self.caches / given["key"]
        if step["uses"].startswith("actions/cache/save@"):
            # This fails if the key is taken, since a cache cannot be changed.
            shutil.copytree(given["path"], exact, symlinks=True)
            return {}
        assert step["uses"].startswith("actions/cache/restore@")
        found = [exact] if exact.exists() else list(self.caches.glob(given.get("restore-keys", given["key"]) + "*"))
        if not found:
            return {}
        shutil.copytree(found[0], given["path"], symlinks=True)
        return {"cache-hit": "true" if found[0] == exact else "false"}
