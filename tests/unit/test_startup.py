"""A process that aes owns ends quietly."""

import subprocess
import sys


def test_no_library_complains_of_objects_left_at_exit():
    program = "from aes.startup import lasting_imports\nwith lasting_imports(): import timm"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
