"""Runs miniature tasks with the source in the current folder, and notes which lines of some files ran.

`aes results carry` starts it as a script, `python -P probe.py REQUEST REPLY`, since the source may be an earlier one.
"""

import json
import os
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Any


def main(request: Path, reply: Path) -> None:
    asked = json.loads(request.read_text())
    ran: dict[str, set[int]] = {file: set() for file in asked["files"]}

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if (lines := ran.get(frame.f_code.co_filename)) is None:
            return None
        lines.add(frame.f_lineno)
        return trace

    sys.path.insert(0, os.getcwd())
    sys.settrace(trace)
    threading.settrace(trace)
    from aes.steps.runner import run_task

    faults: dict[str, str] = {}
    for task in asked["tasks"]:
        try:
            run_task(task)
        except Exception as error:  # whatever an edit broke, the other tasks still count
            faults |= {job["id"]: f"{type(error).__name__}: {error}" for job in task["jobs"]}
    reply.write_text(
        json.dumps({"faults": faults, "ran": {file: sorted(filter(None, lines)) for file, lines in ran.items()}})
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
