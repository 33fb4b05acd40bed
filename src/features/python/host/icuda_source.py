"""Parses a cell: Python, mixed with IPython's `!` lines, magics and `$` variables."""

import ast
import re

ESCAPE = re.compile(r"(\s*)(?:([\w.,() \[\]]+?)\s*=\s*)?(!!?|%)\s*(.*)", re.S)
VARIABLE = re.compile(r"\$\$(?=\w)|\$(?P<name>[A-Za-z_]\w*)|\$?\{(?P<code>[^{}]+)\}")


def _as_call(line):
    indent, target, sign, rest = ESCAPE.fullmatch(line).groups()
    if sign == "%":
        name, _, arguments = rest.partition(" ")
        call = f"run_line_magic({name!r}, {arguments.strip()!r})"
    else:
        call = f"{'getoutput' if target or sign == '!!' else 'system'}({rest!r})"
    return f"{indent}{target + ' = ' if target else ''}get_ipython().{call}"


def parse(code, filename):
    """Parses a cell. Only a line that Python rejects counts as `!` or `%`, so strings and brackets are left alone."""
    lines = code.split("\n")
    # As in IPython, the first line's indent is taken off them all.
    indent = re.search(r"^([ \t]*)[^\s#]|\Z", code, re.M)[1] or ""
    lines = [line[len(indent) :] if line.startswith(indent) else line for line in lines]
    while True:
        try:
            return ast.parse("\n".join(lines), filename)
        except SyntaxError as error:
            index = (error.lineno or 0) - 1
            if not 0 <= index < len(lines) or not ESCAPE.fullmatch(lines[index]):
                raise
        for following in range(index + 1, len(lines)):
            if not lines[index].endswith("\\"):
                break
            lines[index], lines[following] = f"{lines[index][:-1]} {lines[following]}", ""
        lines[index] = _as_call(lines[index])


def localize(tree, places):
    """Rewrites strings that begin with one of Colab's paths, such as /content, to the local path."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            for path, local in places.items():
                if re.match(re.escape(path) + r"(/|$)", node.value):
                    node.value = local + node.value[len(path) :]
                    break
    return tree


def expand(text, names):
    """Fills in `$name` and `{expression}`. What names no Python variable is left for the shell."""

    def value(match):
        name, code = match["name"], match["code"]
        if name:
            in_quotes = text.count("'", 0, match.start()) % 2 and "'" in text[match.end() :]
            return str(names[name]) if name in names and not in_quotes else match[0]
        if code is None:
            return "$"
        try:
            tree = ast.parse(f"f'''{{{code}}}'''", mode="eval")
            mentioned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            return eval(compile(tree, "<line>", "eval"), dict(names)) if mentioned & names.keys() else match[0]
        except Exception:
            return match[0]

    return VARIABLE.sub(value, text)
