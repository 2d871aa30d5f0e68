"""`matchlake run` for a scheduler: the same arguments, and one line of JSON that says how it went.

The exit statuses are those of `matching.errors`; docs/deployment.md says what to do about each.
"""

import argparse
import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import IO

from matching.cli.app import main

_STATUSES = {0: "published", 2: "refused", 3: "busy", 4: "over_limit", 5: "action_failed"}


def run_night(arguments: list[str], scratch: Path, outputs: list[IO[str]]) -> int:
    summary, exit_status = scratch / "summary.json", 1
    try:
        with redirect_stdout(sys.stderr):
            main(["run", *arguments, "--summary", str(summary)])
    except SystemExit as end:
        exit_status = int(end.code or 0)
    finally:
        outcome = json.loads(summary.read_text(encoding="utf-8")) if summary.is_file() else {}
        status = _STATUSES.get(exit_status, "failed")
        if exit_status == 0 and not outcome["published"]:
            status = "dry_run" if outcome["dry_run"] else "unchanged"
        line = json.dumps({"status": status, **outcome, "exit_status": exit_status})
        for output in outputs:
            print(line, file=output, flush=True)
    return exit_status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    # Emptied now, so that last night's line cannot pass for tonight's.
    parser.add_argument("--summary", type=argparse.FileType("w"), help="a file for the line too")
    own, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(run_night(rest, Path(folder), [sys.stdout, *filter(None, [own.summary])]))
