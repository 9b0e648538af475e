"""Scores, diagnostics and the label audit."""
