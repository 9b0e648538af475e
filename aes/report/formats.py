"""A table of text as CSV, Markdown and LaTeX."""

import re
from pathlib import Path

import pandas as pd

from aes.storage import write_text

LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "\N{EN DASH}": "--",
}
LATEX |= {char: f"\\{char}" for char in "&%$#_{}"} | {char: f"{{{char}}}" for char in "[]*"} | {'"': "''"}
DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{array,booktabs,longtable}
\usepackage[a4paper,landscape,margin=12mm]{geometry}
\pagestyle{empty}
\begin{document}
\footnotesize
\setlength{\LTcapwidth}{\textwidth}
\begin{longtable}{%s}
\caption*{\footnotesize\textbf{%s.} %s} \\
\toprule
%s \\
\midrule
\endhead
%s \\
\bottomrule
\end{longtable}
\end{document}
"""


def latex(text: str) -> str:
    """Characters that pdfLaTeX has no glyph for are given by their code point."""
    return "".join(LATEX.get(char, char if char.isascii() else f"U+{ord(char):04X}") for char in text)


def markdown(text: str) -> str:
    return re.sub(r"[\\|*<>`&]|(?<!\w)_|_(?!\w)|\](?=\()", r"\\\g<0>", text)


def _stacked(title: str) -> str:
    """A heading on two lines, which keeps wide tables on the page."""
    words = latex(title).split(" ")
    half = (len(words) + 1) // 2
    return rf"\shortstack[l]{{{' '.join(words[:half])}\\{' '.join(words[half:])}}}" if len(words) > 1 else words[0]


def write_table(table: pd.DataFrame, title: str, caption: str, stem: Path) -> None:
    write_text(stem.with_suffix(".csv"), table.to_csv(index=False, lineterminator="\n"))
    grid = table.map(markdown).to_markdown(index=False, disable_numparse=True)
    write_text(stem.with_suffix(".md"), f"**{markdown(title)}**\n\n{grid}\n\n{markdown(caption)}\n")
    columns = "".join("p{17cm}" if table[name].str.len().max() > 70 else "l" for name in table)
    rows = " \\\\\n".join(" & ".join(map(latex, row)) for row in table.itertuples(index=False))
    parts = columns, latex(title), latex(caption), " & ".join(map(_stacked, table.columns)), rows
    write_text(stem.with_suffix(".tex"), DOCUMENT % parts)
