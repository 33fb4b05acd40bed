"""Stands in for IPython where it is not installed."""

from .core.getipython import get_ipython  # noqa: F401

# matplotlib asks nothing more of a recent one.
version_info = (9, 0, 0, "")
__version__ = "9.0.0"
