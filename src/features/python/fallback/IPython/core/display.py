import html
import os

from icuda_display import DisplayHandle, clear_output, display  # noqa: F401

update_display = display


class DisplayObject:
    kind = "text/plain"

    def __init__(self, data=None, url=None, filename=None, **_):
        if isinstance(data, (str, os.PathLike)) and os.path.isfile(data):
            filename = data
        elif isinstance(data, str) and data.startswith(("http://", "https://")):
            url = data
        if filename is not None:
            with open(filename, "rb") as file:
                data = file.read()
        self.data, self.url = data, url

    def _text(self):
        return self.data.decode() if isinstance(self.data, bytes) else self.data

    def _repr_mimebundle_(self, **_):
        return {"text/plain": f"<IPython.core.display.{type(self).__name__} object>", self.kind: self._text()}


class Pretty(DisplayObject):
    pass


class Code(DisplayObject):
    pass


class HTML(DisplayObject):
    kind = "text/html"


class Markdown(DisplayObject):
    kind = "text/markdown"


class SVG(DisplayObject):
    kind = "image/svg+xml"


class Latex(DisplayObject):
    kind = "text/latex"


class Math(Latex):
    def _text(self):
        return f"$\\displaystyle {super()._text().strip('$')}$"


class Image(DisplayObject):
    def _repr_mimebundle_(self, **_):
        forms = {"text/plain": "<IPython.core.display.Image object>"}
        if self.url:
            return {**forms, "text/html": f'<img src="{html.escape(self.url)}">'}
        if not isinstance(self.data, bytes):
            raise FileNotFoundError(f"there is no image file {self.data!r}")
        return {**forms, "image/jpeg" if self.data.startswith(b"\xff\xd8") else "image/png": self.data}


class IFrame(HTML):
    def __init__(self, src, width=400, height=300, **_):
        src, width, height = (html.escape(str(value)) for value in (src, width, height))
        super().__init__(f'<iframe src="{src}" width="{width}" height="{height}" allowfullscreen></iframe>')


class YouTubeVideo(IFrame):
    def __init__(self, id, *size, **options):
        super().__init__(f"https://www.youtube.com/embed/{id}", *size, **options)
