"""A matplotlib backend that shows figures in the notebook."""

from icuda_display import show_figures
from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas  # noqa: F401


def show(*_, **__):
    show_figures()
