# The notebook's variables take over the name `__main__`, so the host lives under another.
import icuda_main  # noqa: F401
