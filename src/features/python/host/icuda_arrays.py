"""Exchanges NumPy arrays with C++, through raw binary files."""

import os

KINDS = {"bool": "b", "char": "i", "int": "i", "uint": "u", "float": "f", "text": "S", "pointer": "u", "string": "u"}


def _dtype(numpy, layout):
    fields = layout["fields"]
    # NumPy has no bfloat16, so its bits travel as integers.
    formats = [f"{KINDS.get(field['family'], 'u')}{field['bytes']}" for field in fields]
    names = [field["name"] for field in fields]
    if names == [""]:
        return numpy.dtype(formats[0])
    if names == ["real", "imag"] and fields[0]["family"] == "float":
        return numpy.dtype(f"c{layout['stride']}")
    offsets = [field["offset"] for field in fields]
    return numpy.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": layout["stride"]})


def _is_bfloat(layout):
    return [field["family"] for field in layout["fields"]] == ["bfloat"]


def load(path, layout):
    import numpy

    array = numpy.fromfile(path, _dtype(numpy, layout)).reshape(layout["shape"])
    os.remove(path)
    return (array.astype("u4") << 16).view("f4") if _is_bfloat(layout) else array


def save(value, path, layout):
    """Converts to the layout of the C++ variable, if there is one. Returns what was written."""
    import numpy

    array = numpy.asarray(value)
    if array.dtype.kind not in "biufcV":
        raise TypeError(f"only numbers and arrays of numbers go to C++, and this is a {type(value).__name__}")
    if layout and _is_bfloat(layout):
        bits = array.astype("f4").view("u4")
        array = numpy.where(numpy.isnan(array), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2")
    else:
        array = array.astype(_dtype(numpy, layout) if layout else array.dtype.newbyteorder("="), copy=False)
    array.tofile(path)
    return {"dtype": array.dtype.name, "count": int(array.size), "isScalar": array.ndim == 0}
