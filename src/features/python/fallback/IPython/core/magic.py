from icuda_shell import shell


def _decorator(apply):
    """Makes a decorator that can be used bare, or called with the magic's name."""
    return lambda given: apply(given, given.__name__) if callable(given) else lambda function: apply(function, given)


def _register(kind):
    return _decorator(lambda function, name: shell.register_magic_function(function, kind, name) or function)


def _mark(kind):
    return _decorator(lambda method, name: setattr(method, "magic", (kind, name)) or method)


register_line_magic, register_cell_magic, register_line_cell_magic = map(_register, ("line", "cell", "line_cell"))
line_magic, cell_magic, line_cell_magic = map(_mark, ("line", "cell", "line_cell"))


def magics_class(group):
    return group


class Magics:
    def __init__(self, shell=None, **_):
        self.shell = shell
        self.magics = {}
        for member in dir(type(self)):
            kind, name = getattr(getattr(type(self), member), "magic", (None, None))
            if kind:
                self.magics.setdefault(kind, {})[name] = getattr(self, member)
