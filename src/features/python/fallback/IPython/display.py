from .core.display import *  # noqa: F401, F403
