# The notebook's variables take over the name `__main__`, so the host is a module of another name.
import icuda_main  # noqa: F401
