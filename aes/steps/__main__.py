"""`python -m aes.steps TASK LOG`, as the workflow's rules call it."""

import json
import logging
import signal
import sys
from pathlib import Path

from aes.errors import AesError
from aes.steps.runner import log, run_task


def main(description: Path, log_file: Path) -> None:
    log_file.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=log_file, format="%(asctime)s %(message)s", encoding="utf-8")
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written output is removed
    try:
        run_task(json.loads(description.read_text()))
    except (AesError, OSError) as error:
        log.error("%s", error)
        sys.exit(f"aes: {error}")
    except Exception:
        log.exception("failed")
        raise
    except KeyboardInterrupt:
        sys.exit("aes: Interrupted. The same command resumes.")
    log.info("done")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
