"""Variables, and the translation between a swarm's rows of floats and the user's own values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import Bounds

from swarmlab._utils.checks import check_number, check_whole

REAL, INTEGER, BIT, CHOICE = range(4)
NEVER = 2**62  # a count that no run reaches
MOST_DIMENSIONS = 1_000_000


def record_type(**fields: Any) -> np.dtype:
    """A dtype whose fields are attributes, in a kernel and in plain Python alike.

    No field may share its name with an attribute of numpy's scalars, such as `size` or `mean`.
    """
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


# One dimension. Its values lie in [low, high], and a position's coordinate in [lower, upper].
AXIS = record_type(kind=int, low=float, high=float, lower=float, upper=float, log=bool)


def _check_size(variable: Any) -> None:
    if variable.size is not None:
        size = check_whole("size", variable.size, most=MOST_DIMENSIONS)
        object.__setattr__(variable, "size", size)


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    log: bool = False
    size: int | None = None

    def __post_init__(self) -> None:
        check_number("the lower bound", self.low)
        check_number("the upper bound", self.high)
        for name, bound in ("low", self.low), ("high", self.high):
            if isinstance(bound, np.generic):  # whose arithmetic would overflow or round
                object.__setattr__(self, name, bound.item())
        if self.low > self.high:
            raise ValueError(f"reversed bounds: the lower, {self.low}, is above {self.high}")
        check_number("the distance between the bounds", float(self.high) - float(self.low))
        if self.log and self.low <= 0:
            raise ValueError(f"a log scale needs positive bounds, got {self.low}")
        _check_size(self)


class Real(_Range):
    """A float from `low` to `high`, or an array of `size` of them.

    With `log=True` every factor of ten gets the same attention.

    Examples
    --------
    >>> Real(1e-3, 1e3, log=True)
    Real(low=0.001, high=1000.0, log=True, size=None)
    """


class Integer(_Range):
    """An int from `low` to `high`, both included, or an array of `size` of them.

    `log=True` is for the default method; the chapter's digits are evenly spaced.

    Examples
    --------
    >>> Space(Integer(0, 2, size=4)).n_points
    81
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("an Integer's lower bound", self.low, least=-(2**53))
        check_whole("an Integer's upper bound", self.high, least=-(2**53))


@dataclass(frozen=True)
class Binary:
    """A bool, or an array of `size` of them.

    Examples
    --------
    >>> Space(Binary(10)).n_points
    1024
    """

    size: int | None = None

    def __post_init__(self) -> None:
        _check_size(self)


@dataclass(frozen=True)
class Choice:
    """One of `options`, which may be any objects, or an array of `size` such choices.

    Examples
    --------
    >>> Choice(["rbf", "poly"])
    Choice(options=('rbf', 'poly'), size=None)
    """

    options: Sequence[Any]
    size: int | None = None

    def __post_init__(self) -> None:
        # A set's order, and so the run, would change from one process to the next.
        if isinstance(self.options, str | set) or not isinstance(self.options, Iterable):
            raise ValueError(f"a Choice takes a list of options, got {self.options!r}")
        object.__setattr__(self, "options", tuple(self.options))
        if not self.options:
            raise ValueError("a Choice needs at least one option")
        _check_size(self)


Variable = Real | Integer | Binary | Choice


def _variable(name: Any, entry: Any) -> Variable:
    if isinstance(entry, Variable):
        return entry
    try:
        low, high = entry
        if isinstance(low, str):
            raise TypeError
    except (TypeError, ValueError):
        raise ValueError(
            f"variable {name!r} must be a (low, high) pair, Real, Integer, Binary or Choice; "
            f"got {entry!r}"
        ) from None
    try:
        return Real(low, high)
    except ValueError as error:
        raise ValueError(f"variable {name!r}: {error}") from None


def _axis(variable: Variable) -> tuple:
    """Each whole value gets a unit of the box around it, and is found by rounding."""
    if isinstance(variable, Binary):
        return BIT, 0, 1, -0.5, 1.5, False
    if isinstance(variable, Choice):
        return CHOICE, 0, len(variable.options) - 1, -0.5, len(variable.options) - 0.5, False
    low, high = variable.low, variable.high
    kind, margin = (INTEGER, 0.5) if isinstance(variable, Integer) else (REAL, 0)
    scale: Any = math.log if variable.log else float
    return kind, low, high, scale(low - margin), scale(high + margin), variable.log


def _values(variable: Variable, block: np.ndarray) -> np.ndarray:
    if isinstance(variable, Choice):
        return np.fromiter(variable.options, object)[block.astype(np.intp)]
    return block.astype({Real: float, Integer: np.int64, Binary: bool}[type(variable)])


def _option_index(choice: Choice, value: Any) -> int:
    for index, option in enumerate(choice.options):
        if option is value or (np.shape(option) == np.shape(value) and np.all(option == value)):
            return index
    raise ValueError(f"x0 has {value!r}, which is not among the options {choice.options!r}")


class Space:
    """A checked search space. `minimize` and `Swarm` make one from what they are given.

    Parameters
    ----------
    variables : list, dict, variable or scipy.optimize.Bounds
        Each variable is a `(low, high)` pair, `Real`, `Integer`, `Binary` or `Choice`. A dict
        gives the objective a dict. Anything else gives it one array: of bool if all variables
        are binary, of int if all are whole, of objects if there is a `Choice`, else of float.

    Attributes
    ----------
    n_dimensions : int
    n_points : int or None
        How many points a discrete space has, up to 2**62.
    bounds : ndarray of shape (n_dimensions, 2)

    Examples
    --------
    >>> space = Space({"rate": (0, 1), "kernel": Choice(["rbf", "poly"])})
    >>> space.decode(np.array([[0.5, 1.0]]))
    [{'rate': 0.5, 'kernel': 'poly'}]
    """

    def __init__(self, variables: Any) -> None:
        if isinstance(variables, Bounds):
            variables = zip(variables.lb, variables.ub, strict=True)
        elif isinstance(variables, Variable):
            variables = [variables]
        if isinstance(variables, str) or not isinstance(variables, Iterable):
            raise ValueError(f"the space must be a list or dict of variables, got {variables!r}")
        self.named = isinstance(variables, Mapping)
        entries = variables.items() if isinstance(variables, Mapping) else enumerate(variables)
        self.variables = {name: _variable(name, entry) for name, entry in entries}
        if not self.variables:
            raise ValueError("the space is empty: it needs at least one variable")

        self._columns: list[slice] = []
        axes: list[tuple] = []
        for variable in self.variables.values():
            start = len(axes)
            axes += [_axis(variable)] * (variable.size or 1)
            self._columns.append(slice(start, len(axes)))
            check_whole("the number of dimensions", len(axes), most=MOST_DIMENSIONS)
        self.axes = np.array(axes, AXIS)
        self.n_dimensions = len(axes)

        kinds = {axis[0] for axis in axes}
        self.continuous = kinds == {REAL}
        self.plain = self.continuous and not any(axis[-1] for axis in axes)
        widest = object if CHOICE in kinds else float if REAL in kinds else np.int64
        self.dtype = np.dtype(bool if kinds == {BIT} else widest)
        self.numeric = not self.named and CHOICE not in kinds
        self.n_points = None
        if all(kind != REAL or low == high for kind, low, high, *_ in axes):
            self.n_points = 1
            for _, low, high, *_ in axes:
                self.n_points = min(self.n_points * (int(high) - int(low) + 1), NEVER)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """All else follows from the variables, whichever version pickled them."""
        Space.__init__(self, state["variables"] if state["named"] else state["variables"].values())

    def __repr__(self) -> str:
        return f"Space({self.variables if self.named else list(self.variables.values())})"

    @property
    def bounds(self) -> np.ndarray:
        return np.column_stack([self.axes["low"], self.axes["high"]])

    @cached_property
    def even_axes(self) -> np.ndarray:
        """`axes`, with no integer on a log scale."""
        axes = self.axes.copy()
        whole = axes["kind"] != REAL
        axes["log"][whole] = False
        axes["lower"][whole], axes["upper"][whole] = (self.bounds[whole] + [-0.5, 0.5]).T
        return axes

    def _free(self, *kinds: int) -> np.ndarray:
        free = self.axes["low"] < self.axes["high"]
        return np.flatnonzero(free & np.isin(self.axes["kind"], kinds))

    @cached_property
    def reals(self) -> np.ndarray:
        """The dimensions of the reals that are free to vary."""
        return self._free(REAL)

    @cached_property
    def ordered(self) -> np.ndarray:
        """The dimensions of the reals and integers that are free to vary."""
        return self._free(REAL, INTEGER)

    @cached_property
    def unordered(self) -> np.ndarray:
        """The dimensions of the bits and choices."""
        return np.flatnonzero(np.isin(self.axes["kind"], (BIT, CHOICE)))

    @property
    def labels(self) -> list[str]:
        """A name for each dimension."""
        if not self.named:
            return [f"x{dimension + 1}" for dimension in range(self.n_dimensions)]
        return [
            f"{name}[{index}]" if variable.size else str(name)
            for name, variable in self.variables.items()
            for index in range(variable.size or 1)
        ]

    def decode(self, points: np.ndarray) -> Any:
        """Rows of floats as the objective sees them: a new array, or a list of dicts."""
        if self.numeric:
            return points.astype(self.dtype)
        variables = self.variables.values()
        blocks = [_values(v, points[:, c]) for v, c in zip(variables, self._columns, strict=True)]
        if not self.named:
            return np.hstack([block.astype(object) for block in blocks])
        columns = [
            b if v.size else b[:, 0].tolist() for v, b in zip(variables, blocks, strict=True)
        ]
        return [dict(zip(self.variables, row, strict=True)) for row in zip(*columns, strict=True)]

    def encode_all(self, x0: Any) -> np.ndarray:
        """One of the user's points, or a list of them, as rows of floats."""
        if isinstance(x0, Mapping) or not isinstance(x0, Iterable):
            return self.encode(x0)[None]
        entries = list(x0)
        try:
            return self.encode(entries)[None]
        except (TypeError, ValueError):
            points = all(isinstance(x, Iterable) and not isinstance(x, str) for x in entries)
            if not (points or self.n_dimensions == 1):
                raise
        return np.reshape([self.encode(x) for x in entries], (-1, self.n_dimensions))

    def encode(self, x: Any) -> np.ndarray:
        """One of the user's points as a row of floats."""
        if self.named:
            if not isinstance(x, Mapping) or x.keys() != self.variables.keys():
                raise ValueError(f"x0 must be a dict with the keys {list(self.variables)}")
            x = [
                value
                for name, variable in self.variables.items()
                for value in (x[name] if variable.size else [x[name]])
            ]
        values = list(x) if isinstance(x, Iterable) else [x]
        if len(values) != self.n_dimensions:
            raise ValueError(f"x0 has {len(values)} values for {self.n_dimensions} dimensions")
        for variable, columns in zip(self.variables.values(), self._columns, strict=True):
            if isinstance(variable, Choice):
                values[columns] = [_option_index(variable, value) for value in values[columns]]
        point = np.array(values, float).reshape(self.n_dimensions)
        inside = (self.axes["low"] <= point) & (point <= self.axes["high"])
        valid = inside & ((self.axes["kind"] == REAL) | (point == np.rint(point)))
        if not valid.all():
            wrong = valid.argmin()
            raise ValueError(f"x0 is outside the space: {self.labels[wrong]} is {point[wrong]}")
        return point
