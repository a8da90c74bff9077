"""The experiments of Miyagawa & Saito, as swarmlab reads them.

The paper prints the inertia, the range of ρ, T_int, ε and t_max. `CHOICES` lists what it leaves
open, and a reading is one answer to each. `READINGS` names five, as changes to the default one.
`docs/readings/swarms.md` gives the reasons.

Examples
--------
>>> reading("lbest", boundary="reflect").n_particles
9
>>> trial(seed=0, function="f1", method="lbest")["evaluations"]
6750
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from scipy.optimize import OptimizeResult

from swarmlab.pso import problems
from swarmlab.pso.classic.methods import ERPSO, GBest, LBest
from swarmlab.pso.optimize import minimize
from swarmlab.pso.problems import Problem

T_MAX = 750
FUNCTIONS = {"f1": problems.sphere(), "f2": problems.shekel()}

_MOTION: dict[str, Any] = {
    "inertia": (0.9, 0.4),
    "acceleration": 2.0,
    "rho": "swarm",
    "tied": True,
    "boundary": "clip",
    "first_velocity": "zero",
    "v_max": None,
}
METHODS = {
    "gbest": GBest(10, **_MOTION),
    "lbest": LBest(9, **_MOTION),
    "ERPSO": ERPSO(3, t_int=30, epsilon=1e-3, **_MOTION),
}
# Each open setting in words, with its plausible answers. The first is the default reading's.
CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "rho": (
        "One ρ for",
        {"the swarm": "swarm", "each particle": "particle", "each dimension": "dimension"},
    ),
    "tied": ("ρ₁ and ρ₂", {"one draw": True, "two draws": False}),
    "boundary": (
        "At a wall",
        {
            "put back": "clip",
            "stopped": "stop",
            "bounced": "reflect",
            "redrawn anywhere": "redraw",
            "let through": "none",
        },
    ),
    "first_velocity": ("First velocity", {"zero": "zero", "random": "random"}),
    "v_max": ("Velocity limit", {"none": None, "half the box": 0.5, "a fifth of the box": 0.2}),
    "include_self": ("lbest counts", {"self and neighbours": True, "neighbours only": False}),
    "tolerance": ("Success within", {"0.001": 0.001, "0.01": 0.01, "1": 1.0}),
    "lbest": ("After a resize", {"lbest is kept": "reported", "lbest is found anew": "pbest"}),
    "counter": (
        "Stagnation",
        {"as in the prose": "prose", "eq. 4": "equation", "eq. 4, new pbest": "equation_updated"},
    ),
    "consecutive": ("After progress", {"the counter stays": False, "the counter restarts": True}),
    "birth": (
        "New particle",
        {"around the trap": "near", "far away": "away", "anywhere": "anywhere"},
    ),
    "birth_radius": ("“Around” spans", {"half the box": 0.5, "a tenth of the box": 0.1}),
    "t_red": ("Reduce after", {f"{steps} steps": steps for steps in (30, 10, 45, 60, 100)}),
    "unchanged": ("gbest unchanged", {"exactly": "exact", "within ε": "epsilon"}),
    "remove": ("Remove", {"the parent": "parent", "the most stagnant": "counter"}),
}
_LATE_REDUCTION = {"t_red": 60, "unchanged": "epsilon"}
# A fitted reading was chosen because it matches some of the paper's results.
READINGS: dict[str, dict[str, Any]] = {
    "textbook": {"rho": "dimension", "tied": False, "boundary": "reflect"},
    "as printed": {"counter": "equation"},
    "default (fitted)": {},
    "figures (fitted)": {"tied": False, "boundary": "stop", "v_max": 0.5, "birth": "anywhere"}
    | _LATE_REDUCTION,
    "Table 1 (fitted)": {"boundary": "redraw", "first_velocity": "random", "lbest": "pbest"}
    | {"birth_radius": 0.1}
    | _LATE_REDUCTION,
}
_SETTINGS = {field.name for field in fields(ERPSO)}


def in_words(changes: Mapping[str, Any]) -> dict[str, str]:
    """Answers to `CHOICES`, as a reader would put them.

    Examples
    --------
    >>> in_words({"boundary": "reflect", "t_red": 60})
    {'At a wall': 'bounced', 'Reduce after': '60 steps'}
    """
    return {
        label: words
        for name, (label, answers) in CHOICES.items()
        for words, value in answers.items()
        if name in changes and changes[name] == value
    }


@lru_cache(maxsize=16)
def reading(method: str, **changes: Any) -> GBest:
    """The paper's "gbest", "lbest" or "ERPSO", with some settings changed.

    A setting of ERPSO that the method lacks is skipped, so that one reading fits all three.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
    lacking = _SETTINGS - vars(METHODS[method]).keys()
    return replace(METHODS[method], **{k: v for k, v in changes.items() if k not in lacking})


def run(
    seed: int,
    function: str | Problem,
    method: str,
    *,
    t_max: int = T_MAX,
    max_evals: int | None = None,
    tolerance: float = 1e-3,
    stop: bool = False,
    history: bool = False,
    **changes: Any,
) -> OptimizeResult:
    """Run `reading(method, **changes)` on "f1", "f2" or another problem.

    The result's `success` says whether it came within `tolerance` of the minimum. With `stop`
    the run ends there.
    """
    problem = FUNCTIONS[function] if isinstance(function, str) else function
    target = problem.minimum + tolerance
    result = minimize(
        problem.objective,
        problem.space,
        args=problem.args,
        method=reading(method, **changes),
        max_iter=t_max,
        max_evals=max_evals,
        target=target if stop else None,
        history=history,
        rng=seed,
    )
    result.success = bool(result.fun <= target)
    return result


def trial(seed: int, function: str | Problem, method: str, **options: Any) -> dict[str, Any]:
    """The measurements of one `run`, for `swarmlab.study.run_study`."""
    result = run(seed, function, method, **options)
    return {
        "success": result.success,
        "cost": result.fun,
        "steps": result.nit,
        "evaluations": result.nfev,
        "mean_size": result.mean_size,
    }
