"""Turns objects and figures into outputs."""

import base64
import io
import pprint
import sys

from icuda_channel import channel

METHODS = {
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "image/svg+xml": "_repr_svg_",
    "image/png": "_repr_png_",
    "image/jpeg": "_repr_jpeg_",
}


def _call(value, method):
    if isinstance(value, type) or not hasattr(type(value), method):
        return None
    result = getattr(value, method)(**({"include": None, "exclude": None} if "bundle" in method else {}))
    # The second of a pair is metadata.
    return result[0] if isinstance(result, tuple) else result


def _forms(value):
    forms = {kind: _call(value, method) for kind, method in METHODS.items()}
    forms.update(_call(value, "_repr_mimebundle_") or {})
    if isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ())):
        picture = io.BytesIO()
        value.savefig(picture, format="png", bbox_inches="tight")
        forms["image/png"] = picture.getvalue()
    is_container = type(value) in (list, tuple, dict, set)
    forms.setdefault("text/plain", pprint.pformat(value, compact=True, sort_dicts=False) if is_container else repr(value))
    return forms


def bundle(value, raw=False):
    forms = {"text/plain": "", **value} if raw else _forms(value)
    return {
        kind: base64.b64encode(form).decode() if isinstance(form, bytes) else form
        for kind, form in forms.items()
        if isinstance(form, (str, bytes))
    }


class DisplayHandle:
    def __init__(self, display_id):
        self.display_id = display_id

    def update(self, value, **options):
        display(value, display_id=self.display_id, **options)

    display = update


def display(*values, raw=False, display_id=None, clear=False, **_):
    if clear:
        clear_output(wait=True)
    if display_id is True:
        display_id = f"python {id(values)}"
    for value in values:
        channel.send("display", data=bundle(value, raw), id=display_id)
    return DisplayHandle(display_id) if display_id else None


def clear_output(wait=False):
    channel.send("clear", wait=bool(wait))


def note(text):
    channel.send("note", text=text)


def show_figures():
    """Shows and closes every open figure of pyplot's."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot:
        try:
            display(*map(pyplot.figure, pyplot.get_fignums()))
        finally:
            pyplot.close("all")
