"""A minimal IPython, used where the real one is not installed."""

from .core.getipython import get_ipython  # noqa: F401

# Claim a recent version: matplotlib then needs nothing else from IPython.
version_info = (9, 0, 0, "")
__version__ = "9.0.0"
