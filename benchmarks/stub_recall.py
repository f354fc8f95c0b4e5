"""Counts the stubs that `assayist check` finds at its default level, and the honest lookalikes that it accuses.

    python3 benchmarks/stub_recall.py target/release/assayist

`stubs.jsonl` was written and labelled by a model. The rules were developed with it in view, so it shows regressions and
estimates no recall.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from measure import read_rows


def accused(binary: Path, name: str, code: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(code)
        done = subprocess.run([binary, "check", name, "--format", "json"], cwd=folder, capture_output=True, check=False)
    return {finding["name"] for finding in json.loads(done.stdout)["findings"] if finding["family"] == "fabrication"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()
    rows = read_rows(Path(__file__).with_name("stubs.jsonl"))
    counts = Counter[str]()
    for row in rows:
        names = accused(binary, row["name"], row["code"])
        counts["stubs" if row["stub"] else "honest"] += 1
        counts["found"] += row["stub"] in names
        counts["wrong"] += len(names - {row["stub"]})
    print(f"{counts['found']} of {counts['stubs']} stubs are found")
    print(f"{counts['wrong']} honest functions are accused, in those files and {counts['honest']} of lookalikes")


if __name__ == "__main__":
    main()
