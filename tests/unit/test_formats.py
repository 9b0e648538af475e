import shutil
import subprocess

import pandas as pd
import pytest

from aes.report.context import DASH, spread
from aes.report.formats import latex, markdown, write_table

AWKWARD = r"50% a_b & {c} \input{x} #1 $2 ~^ <b>|x 猫"


def test_cells():
    assert [spread(values) for values in ([1, 2, 6], [4], [], [None])] == ["3.0 ± 2.6", "4.0", DASH, DASH]


def test_text_stays_text():
    assert latex(r"a_b & 5% \x") == r"a\_b \& 5\% \textbackslash{}x"
    assert markdown("a|b <i> _c_ head_bs [x](y)") == r"a\|b \<i\> \_c\_ head_bs [x\](y)"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_text(tmp_path):
    table = pd.DataFrame({"Two words": ["[1, 2]", "*", AWKWARD], "All": ["1.0 ± 0.1", DASH, "x" * 80]})
    write_table(table, AWKWARD, AWKWARD, tmp_path / "t")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-1000:]
    assert pd.read_csv(tmp_path / "t.csv").equals(table)
