"""Divide a figure into parts whose margins are independent."""

from matplotlib.figure import Figure, SubFigure


def stacked_parts(figure: Figure, heights: list[float]) -> list[SubFigure]:
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    return [figure.add_subfigure(grid[row]) for row in range(len(heights))]
