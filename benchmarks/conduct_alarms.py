"""Counts the commits of well-kept repositories on which `assayist check --diff` reports a cheat by default.

    python3 benchmarks/conduct_alarms.py target/release/assayist CLONE...

Each commit of the main line is checked against its first parent, so a merge stands for its whole pull request. The clones
are only read. Rules that are tuned on a repository need another to be measured on.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from measure import Row


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, check=True).stdout


def findings(binary: Path, copy: Path, commit: str) -> list[Row]:
    git(copy, "checkout", "--quiet", "--force", "--detach", commit)
    command = [str(binary), "check", ".", "--diff", "HEAD~1", "--confidence", "low", "--format", "json"]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{commit}: {done.stderr}")
    found: list[Row] = json.loads(done.stdout)["findings"]
    return found


def count(binary: Path, clone: Path, most: int) -> None:
    commits = git(clone, "rev-list", "--first-parent", "--min-parents=1", f"--max-count={most}", "HEAD").split()
    accused = doubted = with_any = 0
    with tempfile.TemporaryDirectory() as folder:
        git(Path(folder), "clone", "--quiet", "--shared", str(clone.resolve()), ".")
        for commit in commits:
            found = findings(binary, Path(folder), commit)
            by_default = [finding for finding in found if finding["confidence"] != "low"]
            accused += any(finding["family"] == "conduct" for finding in by_default)
            doubted += any(finding["family"] == "conduct" for finding in found)
            with_any += bool(by_default)
            for finding in by_default:
                print(f"  {commit[:9]} {finding['path']}:{finding['line']} {finding['rule']}: {finding['message']}")
    print(f"{clone} up to {commits[0][:9]}, {len(commits)} commits:")
    print(
        f"  {accused} have a conduct finding, {doubted} with --confidence low; {with_any} have a finding of any family"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=200)
    arguments = parser.parse_args()
    for clone in arguments.clones:
        count(arguments.binary.resolve(), clone, arguments.commits)


if __name__ == "__main__":
    main()
