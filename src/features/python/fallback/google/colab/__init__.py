"""A minimal google.colab, so that a notebook written for Colab keeps running."""

import sys
import types

from icuda_display import clear_output, display, note


def _module(name, **members):
    module = sys.modules[f"{__name__}.{name}"] = types.ModuleType(f"{__name__}.{name}")
    vars(module).update(members)
    return module


def _skipped(text, make_result=lambda: None):
    return lambda *_, **__: note(text) or make_result()


def _cv2_imshow(pixels):
    import cv2

    display({"image/png": cv2.imencode(".png", pixels.clip(0, 255).astype("uint8"))[1].tobytes()}, raw=True)


drive = _module(
    "drive",
    mount=_skipped("This is not Colab, so no Google Drive was mounted. Copy the files into the notebook's folder."),
    flush_and_unmount=lambda *_, **__: None,
)
files = _module(
    "files",
    upload=_skipped("This is not Colab, so nothing was uploaded. Copy the files into the notebook's folder.", dict),
    download=_skipped("This is not Colab, so nothing was downloaded. The file is in the notebook's folder."),
)
output = _module("output", clear=clear_output, enable_custom_widget_manager=lambda: None)
patches = _module("patches", cv2_imshow=_cv2_imshow)
