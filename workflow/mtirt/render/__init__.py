"""Blocks of plain text as HTML, Markdown and LaTeX, and the look of figures."""
