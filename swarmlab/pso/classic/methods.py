"""The papers' methods: frozen settings that start a swarm when they are called with a task."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from swarmlab._utils.checks import check_number, check_option, check_whole
from swarmlab.pso.classic.search import FixedSwarm, ResizingSwarm
from swarmlab.pso.classic.state import OPTIONS
from swarmlab.pso.protocol import Task
from swarmlab.pso.space import NEVER

Coefficient = float | Callable[[float], float]


def _pair(value: Any) -> tuple[Any, Any]:
    return value if isinstance(value, tuple) else (value, value)


@dataclass(frozen=True)
class GBest:
    """The original swarm: every particle is drawn to its own best point and to the best of all.

    Bits and digits follow Osadciw & Veeramachaneni. `Integer` and `Choice` variables are digits.

    Parameters
    ----------
    n_particles : int
    inertia : float, (first, last) or function
        W. A pair falls linearly over the budget. A function gets the share of the budget that has
        been used, from 0 to 1, at each step.
    acceleration : float, function or (cognitive, social)
        The upper limits of the uniform draws ρ₁ and ρ₂. Either may be such a function.
    rho : {"dimension", "particle", "swarm"}
        What gets a draw of its own at each step.
    tied : bool
        Whether ρ₁ and ρ₂ are one draw.
    boundary : {"reflect", "clip", "stop", "redraw", "none"}
        What happens at a wall. "clip" keeps the velocity and "stop" zeroes it. With "none" the
        bounds only place the first particles.
    first_velocity : {"zero", "random"}
        "random" is uniform within the velocity limit, or within the width of the box.
    v_max : float or None
        The velocity limit, as a share of the width of the box.
    update : {"sweep", "particle"}
        Whether the bests are updated after all particles have moved, or after each.
    discrete_inertia, discrete_acceleration, discrete_v_max : float
        W, the limit of both ρ, and the absolute velocity limit, for bits and digits.
    sigma : float
        A digit with M values is a rounded normal draw of deviation `sigma * (M - 1)`.
    numerator : {"M-1", "M"}
        The mean of that draw is `numerator / (1 + exp(-velocity))`.

    References
    ----------
    J. Kennedy and R. Eberhart, "Particle swarm optimization", ICNN 1995.

    L. Osadciw and K. Veeramachaneni, "Particle swarms for continuous, binary, and discrete search
    spaces", in A. Lazinica (ed.), Particle Swarm Optimization.

    Examples
    --------
    >>> from swarmlab.pso import minimize
    >>> result = minimize(lambda x: x @ x, [(-5, 5)] * 2, method=GBest(10), max_iter=200, rng=0)
    >>> result.nfev, result.fun < 1e-9
    (2000, True)
    """

    n_particles: int = 30
    inertia: Coefficient | tuple[float, float] = 0.7298
    acceleration: Coefficient | tuple[Coefficient, Coefficient] = 1.49618
    rho: str = "dimension"
    tied: bool = False
    boundary: str = "reflect"
    first_velocity: str = "zero"
    v_max: float | None = None
    update: str = "sweep"
    discrete_inertia: float = 1.0
    discrete_acceleration: float = 2.0
    discrete_v_max: float = 4.0
    sigma: float = 0.05
    numerator: str = "M-1"

    even_integers: ClassVar[bool] = True  # digits have no log scale

    def __post_init__(self) -> None:
        for name in OPTIONS.keys() & vars(self).keys():
            check_option(name, getattr(self, name), OPTIONS[name])
        check_option("tied", self.tied, (True, False))
        self._check_whole("n_particles")
        self._check_pair("inertia")
        self._check_pair("acceleration")
        for name in "discrete_inertia", "discrete_acceleration", "discrete_v_max", "sigma":
            check_number(name, getattr(self, name), least=0)
        if self.v_max is not None:
            check_number("v_max", self.v_max, least=0)

    def _check_whole(self, name: str, least: int = 1) -> None:
        object.__setattr__(self, name, check_whole(name, getattr(self, name), least))

    def _check_pair(self, name: str) -> None:
        value = getattr(self, name)
        if isinstance(value, Iterable) and not (isinstance(value, str) or callable(value)):
            object.__setattr__(self, name, value := tuple(value))
            check_whole(f"the length of {name}", len(value), 2, 2)
        for part in _pair(value):
            if not callable(part) or (name == "inertia" and part is not value):
                check_number(name, part, least=0)

    def __call__(self, task: Task) -> FixedSwarm:
        return FixedSwarm(task, self._settings(), self.n_particles)

    def _settings(self) -> dict[str, Any]:
        settings = dict(vars(self))
        settings["first_inertia"], settings["last_inertia"] = _pair(settings.pop("inertia"))
        settings["cognitive"], settings["social"] = _pair(settings.pop("acceleration"))
        return settings


@dataclass(frozen=True)
class LBest(GBest):
    """A particle hears only from its neighbours, so the swarm keeps exploring for longer.

    It has every setting of `GBest`, and these.

    Parameters
    ----------
    neighbours : int, list of lists, function or None
        A number is a ring, with so many on each side. Any other neighbourhood names the particles
        that each one hears, as `neighbours[particle]` or `neighbours(particle, n_particles)`:
        see `von_neumann`. None connects everyone, as in `GBest`.
    include_self : bool
        Whether a particle's own finds count towards its lbest.
    lbest : {"reported", "pbest"}
        The best point ever reported to a particle, or the best pbest of its present
        neighbours. They differ only when the ring changes.

    Examples
    --------
    >>> from swarmlab.pso import minimize, problems
    >>> f2 = problems.shekel()
    >>> round(minimize(f2.objective, f2.space, method=LBest(9), max_iter=750, rng=0).fun, 3)
    -12.119
    """

    neighbours: int | Sequence[Iterable[int]] | Callable[[int, int], Iterable[int]] | None = 1
    include_self: bool = True
    lbest: str = "reported"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_option("include_self", self.include_self, (True, False))
        if isinstance(self.neighbours, Iterable):
            lists: Any = self.neighbours
            lists = [lists[key] for key in sorted(lists)] if isinstance(lists, Mapping) else lists
            heard = tuple(tuple(each) if np.iterable(each) else (each,) for each in lists)
            check_whole("the length of neighbours", len(heard), self.n_particles, self.n_particles)
            object.__setattr__(self, "neighbours", heard)
        elif not (self.neighbours is None or callable(self.neighbours)):
            self._check_whole("neighbours")


@dataclass(frozen=True)
class ERPSO(LBest):
    """Miyagawa & Saito's ring, which gains a particle when one is trapped and later loses one.

    It has every setting of `LBest`, and these. `n_particles` is N(0), and the least size.
    `neighbours` is a number or None.

    Parameters
    ----------
    t_int : int
        A particle whose counter exceeds this is trapped. Insertion resets every counter.
    epsilon : float
    counter : {"prose", "equation", "equation_updated"}
        A step counts when pbest improves by less than ε; or when |F(x) − pbest| < ε, as
        equation 4 is printed, with pbest from before or from after its update.
    consecutive : bool
        Whether a step that does not count resets the counter.
    birth : {"near", "away", "anywhere"}
        Where a new particle starts. "away" is at least a quarter of the box from its parent in
        each dimension. Its bits and digits are always drawn afresh.
    birth_radius : float
        "near" is uniform within this share of the box around the parent, clipped to the box.
    t_red : int or None
        A particle is removed if gbest is unchanged this many steps after an insertion.
    unchanged : {"exact", "epsilon"}
    remove : {"parent", "counter"}
        The trapped particle that caused the insertion or, as also when that one is gone, the
        particle with the highest counter.
    max_particles : int

    References
    ----------
    E. Miyagawa and T. Saito, "Expand-and-reduce algorithm of particle swarm optimization", ICONIP
    2007, LNCS 4984, 873-881.

    Examples
    --------
    >>> from swarmlab.pso import minimize, problems
    >>> f2 = problems.shekel()
    >>> minimize(f2.objective, f2.space, method=ERPSO(3), max_iter=750, rng=0).mean_size > 3
    True
    """

    n_particles: int = 10
    t_int: int = 30
    epsilon: float = 1e-3
    counter: str = "prose"
    consecutive: bool = False
    birth: str = "near"
    birth_radius: float = 0.5
    t_red: int | None = 30
    unchanged: str = "exact"
    remove: str = "parent"
    max_particles: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.neighbours is not None:
            check_whole("on ERPSO's ring, neighbours", self.neighbours)
        check_option("consecutive", self.consecutive, (True, False))
        check_number("epsilon", self.epsilon, least=0)
        check_number("birth_radius", self.birth_radius, least=0)
        self._check_whole("t_int", least=0)
        self._check_whole("max_particles", least=self.n_particles)
        if self.t_red is not None:
            self._check_whole("t_red")

    def __call__(self, task: Task) -> ResizingSwarm:
        most_insertions = task.max_iter // (self.t_int + 1) + 1
        reduces = self.t_red and self.t_red < min(task.max_iter, task.max_evals)
        settings = self._settings() | {"t_red": self.t_red if reduces else NEVER}
        capacity = min(self.n_particles + most_insertions, self.max_particles)
        return ResizingSwarm(task, settings, capacity)
