"""What `get_ipython()` returns: as much of IPython's shell as notebooks use."""

import ast
import linecache
import re
import runpy
import shlex
import statistics
import sys
import time
import timeit
import types

import icuda_source
from icuda_channel import channel


class Lines(list):
    """The result of `lines = !command`."""

    s = spstr = property(" ".join)
    n = nlstr = property("\n".join)
    l = property(list)  # noqa: E741

    def grep(self, pattern):
        return Lines(line for line in self if re.search(pattern, line, re.I))


class Captured(types.SimpleNamespace):
    """The variable of `%%capture NAME`."""

    def show(self):
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)

    __call__ = show

    def __str__(self):
        return self.stdout


def _duration(seconds):
    scale, unit = next((pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * pair[0] >= 1), (1e9, "ns"))
    return f"{seconds * scale:.3g} {unit}"


class Shell:
    def __init__(self):
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        self.user_ns = self.user_global_ns = vars(main)
        self.user_ns["get_ipython"] = lambda: self
        self.places = {}
        self.magics = {}
        # matplotlib asks any IPython that it finds for these.
        self.events = types.SimpleNamespace(register=lambda *_: None, unregister=lambda *_: None)
        self.enable_gui = lambda *_: None

    def evaluate(self, code, filename="<magic>", scope=None):
        """Runs code, and returns the value of a last expression that has no semicolon."""
        linecache.cache[filename] = (len(code), None, code.splitlines(True), filename)
        tree = icuda_source.localize(icuda_source.parse(code, filename), self.places)
        is_shown = tree.body and isinstance(tree.body[-1], ast.Expr) and not re.search(r";\s*(#.*)?\s*$", code)
        last = tree.body.pop() if is_shown else None
        exec(compile(tree, filename, "exec"), self.user_ns, scope)
        return last and eval(compile(ast.Expression(last.value), filename, "eval"), self.user_ns, scope)

    def _caller(self):
        """The local variables of the notebook's code that is running."""
        frame = sys._getframe()
        while frame and frame.f_globals is not self.user_ns:
            frame = frame.f_back
        return frame.f_locals if frame else self.user_ns

    def var_expand(self, text, **_):
        return icuda_source.expand(text, {**self.user_ns, **self._caller()})

    def system(self, command):
        self.user_ns["_exit_code"] = channel.ask("shell", command=self.var_expand(command))

    system_raw = system

    def getoutput(self, command, split=True):
        text = channel.ask("output", command=self.var_expand(command))
        return Lines(text.splitlines()) if split else text

    def run_cell(self, code, **_):
        channel.ask("cell", code=code)

    def run_line_magic(self, name, line):
        own = {"time": self._time, "timeit": self._timeit, "run": self._run}.get(name)
        if own:
            return own(line)
        if f"%{name}" in self.magics:
            return self.magics[f"%{name}"](self.var_expand(line))
        return self.run_cell(f"%{name} {self.var_expand(line)}")

    def run_cell_magic(self, magic_name, line, cell):
        if magic_name == "timeit":
            return self._timeit(line, cell)
        if f"%%{magic_name}" in self.magics:
            return self.magics[f"%%{magic_name}"](self.var_expand(line), cell)
        return self.run_cell(f"%%{magic_name} {self.var_expand(line)}\n{cell}")

    def magic(self, text):
        name, _, line = text.lstrip("%").partition(" ")
        return self.run_line_magic(name, line)

    def register_magic_function(self, func, magic_kind="line", magic_name=None):
        for sign in {"line": ["%"], "cell": ["%%"], "line_cell": ["%", "%%"]}[magic_kind]:
            self.magics[sign + (magic_name or func.__name__)] = func

    def register_magics(self, *groups):
        for group in groups:
            for kind, functions in (group(self) if isinstance(group, type) else group).magics.items():
                for name, function in functions.items():
                    self.register_magic_function(function, kind, name)

    def _time(self, line):
        started = time.perf_counter()
        value = self.evaluate(line, scope=self._caller())
        print(f"Wall time: {_duration(time.perf_counter() - started)}")
        return value

    def _timeit(self, line, cell=None):
        flags, rest = re.fullmatch(r"((?:-[nr] ?\d+\s*|-[a-z]+\b\s*)*)(.*)", line, re.S).groups()
        counts = {name: int(number) for name, number in re.findall(r"-([nr]) ?(\d+)", flags)}
        setup, code = ("", rest) if cell is None else (rest, cell)
        source = [ast.unparse(icuda_source.parse(text, "<magic>")) or "pass" for text in (code, setup)]
        timer = timeit.Timer(*source, globals={**self.user_ns, **self._caller()})
        loops = counts.get("n") or timer.autorange()[0]
        times = [total / loops for total in timer.repeat(counts.get("r", 7), loops)]
        mean, spread = statistics.fmean(times), statistics.pstdev(times)
        if "q" not in flags:
            runs = f"{len(times)} runs, {loops:,} loop{'s' * (loops > 1)} each"
            print(f"{_duration(mean)} ± {_duration(spread)} per loop (mean ± std. dev. of {runs})")
        result = types.SimpleNamespace(average=mean, stdev=spread, best=min(times), worst=max(times), timings=times)
        return result if "o" in flags else None

    def _run(self, line):
        before, sys.argv = sys.argv, shlex.split(self.var_expand(line))
        try:
            made = runpy.run_path(sys.argv[0], run_name="__main__")
        finally:
            sys.argv = before
        self.user_ns.update({name: value for name, value in made.items() if not name.startswith("__")})


shell = Shell()
