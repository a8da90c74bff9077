"""What tells one objective from another, in the next process too."""

import dis
import hashlib
import inspect
import json
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from numbers import Number
from types import CodeType
from typing import Any

import numpy as np
from numba.extending import is_jitted
from scipy.sparse import issparse


def describe(value: Any) -> Any:
    """As much of a value as is sure to be the same in the next process."""
    if value is None or isinstance(value, str | Number):
        return str(value)
    if isinstance(value, tuple | list | dict):
        return [describe(part) for part in (value.items() if isinstance(value, dict) else value)]
    if isinstance(value, partial):
        return describe((value.func, value.args, *value.keywords.items()))
    if is_dataclass(type(value)):
        return describe([getattr(value, field.name) for field in fields(value)])
    if _is_array(value):
        array = value.tocoo().data if issparse(value) else np.asarray(value)
        if array.dtype == object:
            return describe(array.tolist()) if array.ndim else type(value).__name__
        return hashlib.sha256(array.tobytes()).hexdigest()[:16]
    return (
        value.__name__ if callable(value) and hasattr(value, "__name__") else type(value).__name__
    )


def _is_array(value: Any) -> bool:
    """Of numpy, scipy or pandas."""
    return isinstance(value, np.ndarray) or issparse(value) or hasattr(type(value), "iloc")


def _reads(function: Any, owner: Any) -> tuple[list[CodeType], list[Any]]:
    """A function's code with its inner functions', and what it reads by name but never sets."""
    codes = [function.__code__]
    for code in codes:  # the list grows as it is read
        codes += filter(inspect.iscode, code.co_consts)
    steps = [step for code in codes for step in dis.get_instructions(code)]
    written = {step.argval for step in steps if step.opname.startswith("STORE_")}
    names = sorted({name for code in codes for name in code.co_names} - written)
    values = [inspect.getattr_static(owner, name, function.__globals__.get(name)) for name in names]
    for name, cell in zip(codes[0].co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            values += [] if name in written else [cell.cell_contents]
    return codes, values


def fingerprint(f: Any, args: tuple) -> str:
    """A change here suggests another objective: in its code, or in the floats and arrays it reads.

    Other values, such as counters and lists of calls, often change while the objective does not.
    """
    inner = f.func if isinstance(f, partial) else f
    owner = inner.__self__ if inspect.ismethod(inner) else inner
    parts, values, seen = [f, args], [inner, type(inner).__call__, *args], list[Any]()
    for value in values:  # the list grows by what each function of the same module reads
        function = value.py_func if is_jitted(value) else value
        function = function.__func__ if inspect.ismethod(function) else function
        is_new = inspect.isfunction(function) and function not in seen
        if isinstance(value, float) or _is_array(value):
            parts.append(value)
        elif is_new and (not seen or function.__module__ == seen[0].__module__):
            seen.append(function)
            codes, read = _reads(function, owner)
            parts += [(code.co_code.hex(), code.co_names, code.co_consts) for code in codes]
            parts += function.__defaults__, function.__kwdefaults__
            values += read
    return hashlib.sha256(json.dumps(describe(parts)).encode()).hexdigest()[:16]
