"""The default swarm's constants. docs/default-swarm.md has the formulas and the sources in full.

Those marked "tuned" were searched by `python -m benchmarks.tuning`, on BBOB and CEC2014, and then
rounded or adjusted on BBOB. Those marked "chosen" were set by hand. The rest name their source.
"""

from typing import NamedTuple

LEAST_SIZE = 4  # a particle, a guide and two others, for a differential move
MOST_ROTATED = 2000  # reals and integers; chosen
LEAST_PULL = 0.05  # of a particle's F; chosen
LEAST_SHRINKAGE = 0.3  # the share of a variance that one step must leave; chosen

# The limits of arithmetic, all chosen.
INFEASIBLE = 1e150  # no cost is told apart from a violation above this
TINY = 1e-100  # keeps a spread or a length from 0
LEAST_PIVOT = 1e-15  # of the Cholesky factor
LEAST_SPREAD = 1e-30  # as a share of the box, at which a swarm has collapsed
AGREEMENT = 1e-14  # relative, within which a swarm's costs have converged
PROGRESS = 1e-9  # the least relative gain that counts
ROUNDING = 1e-13  # of a sum of costs, relative to their size
INTERACTION = 1e-6  # the least that counts, relative to the smaller of two variables' effects

# The local search under constraints, in shares of the box. All were tuned by trials on CEC2006.
DIFFERENCE = 1e-8  # about the root of the machine's precision
FIRST_STEP = 0.3
MARGIN = 1e-11  # how far inside a constraint a step aims, so that rounding leaves it feasible
SHORTEST_STEP = 1e-10
MOST_BACKTRACKS = 10
MOST_VARIABLES = 100  # each step solves a dense quadratic programme
USUAL_STEPS = 25  # of a descent
FEW_WORKERS = 4  # up to which the result is that of a serial run
LOCAL_SHARE, LEAST_LOCAL_SHARE = 0.8, 0.15  # of the evaluations, while descents converge and if not


class Constants(NamedTuple):
    """Shares of the box are per axis, and d is the number of reals and integers that move."""

    # The size of a swarm.
    size_per_dimension: float = 6.5  # times √d; tuned
    size_per_budget: float = 0.37  # at most this times √budget; tuned
    noisy_size: float = 0.8  # under noise, this times √budget; chosen
    unordered_weight: float = 0.01  # what a bit or a choice adds to d here; chosen
    horizon: int = 2000  # evaluations per dimension, past which a budget counts no more; chosen
    largest_first_size: float = 100.0  # chosen
    largest_size: int = 1000  # of a later swarm; chosen
    largest_swarm: int = 10**6  # particles times dimensions; chosen
    least_steps: int = 40  # that the budget must give a later swarm; chosen

    # The Gaussian move.
    elite: float = 0.54  # the share of the particles that guide the others; tuned
    pbest_life: float = 5.0  # failures to beat a pbest, before it is forgotten; tuned
    rho_range: float = 0.39  # ρ is uniform within this share of its mean; tuned
    guidance: float = 0.18  # the goal is this far from the centre towards a guide's pbest; tuned
    anticipation: float = 0.43  # and ahead by this share of the centre's last move; tuned
    repulsion: float = 0.3  # of the centre from the worst moves; tuned
    success_rate: float = 0.21  # the share of moves that should reach the elite; tuned
    success_gain: float = 0.47  # how strongly the step size answers a miss of that share; tuned
    success_decay: float = 0.22  # how fast the step size returns to 1; tuned
    final_cooling: float = 0.37  # the share of it that is gone when the budget ends; tuned

    # Greed, from 0 to 1, is a half when the budget is `scarce_budget` d².
    scarce_budget: float = 4.9  # tuned
    greedy_success_rate: float = 0.34  # what full greed adds to `success_rate`; tuned
    greedy_repulsion: float = 0.76  # and to `repulsion`; tuned
    greedy_transfer: float = 0.19  # the power of the step size that it passes to the spreads; tuned
    mirrored_greed: float = 0.5  # draws come in opposite pairs up to this greed; chosen

    # Covariance adaptation. The rates have the form of Hansen (2016), with tuned factors.
    elite_rate: float = 3.2  # of learning from new elite pbests; tuned
    worst_rate: float = 0.69  # and, relative to that, from the worst moves; tuned
    path_rate: float = 1.2  # and from the evolution path; tuned
    axis_rate: float = 0.25  # times d, how much faster the spreads learn; tuned
    scale_rate: float = 0.58  # how fast the overall spread follows the elite's; tuned
    lag: float = 0.44  # the elite is measured from this far back along the centre's move; tuned
    outlier: float = 6.0  # the most that one pbest counts towards the overall spread; chosen
    most_rate: float = 0.5  # of learning in one step; chosen
    most_worst_rate: float = 0.7  # over d, which keeps C positive definite; chosen
    long_path: float = 3.0  # the mean square past which the path counts no more; chosen
    independence_power: float = 0.8  # by which correlations slow the spreads' learning; chosen
    least_scatter: float = 0.01  # of the elite, that the overall spread follows; chosen
    rotated: int = 100  # the largest d for which correlations are learned by default; chosen
    integer_spread: float = 0.12  # the least, in steps of the integer; chosen

    # The differential move.
    ill_conditioned: float = 1500.0  # the ratio of a swarm's length to width that starts it; tuned
    differential_steps: float = 47.0  # times √d, its budget per particle; tuned
    differential_elite: float = 0.2  # Zhang & Sanderson (2009)
    first_pull: float = 0.5  # F; Zhang & Sanderson (2009)
    first_crossover: float = 0.9  # CR; Storn & Price (1997)
    differential_deviation: float = 0.13  # of each particle's F and CR; chosen
    differential_rate: float = 0.2  # at which their means follow the successes; chosen

    # Bits and choices.
    loyalty: float = 0.25  # the chance that one comes from the particle's own pbest; chosen
    mutations: float = 0.6  # random changes per move; chosen

    # The end of a swarm.
    patience: float = 30.0  # evaluations per dimension without progress; Hansen (2016)
    noisy_patience: float = 10.0  # times as many under noise; chosen
    idle_steps: float = 10  # steps in a row that find no new point; chosen
    hopeless: float = 0.03  # its costs differ by this share of its lag behind gbest; tuned

    # Restarts.
    wide_radius: float = 0.25  # the first spread of a global swarm, as a share of the box; chosen
    first_growth: float = 4.4  # of the second global swarm over the first; tuned
    growth: float = 1.7  # of each later one; tuned
    steps_needed: float = 32.0  # by a global swarm, times √d; tuned
    local_share: float = 3.5  # over d√d, evaluations of local swarms for each other one; tuned
    local_delay: float = 0.57  # the share of the first swarm's that earn them none; tuned
    sample_size: float = 6.4  # of the sample that places a local swarm, in first swarms; tuned
    local_size: float = 0.54  # in first swarms; tuned
    local_radius: float = 0.02  # its first spread, and the least under noise; chosen
    axis_draws: float = 64.0  # on each axis through gbest, after their last success; chosen
    least_radius: float = 1e-4  # that is tried around a start, over `wide_radius`; chosen
    radius_ratio: float = 0.2  # the least, of each radius that is tried to the next; chosen
    guess_distance: float = 0.02  # from gbest, for a later guess to get a swarm; chosen
    guess_time: float = 3.0  # and the most evaluations spent by then, over those left; chosen

    # Groups of variables.
    grouping_cost: float = 0.05  # the largest share of the budget that finding them takes; chosen
    grouping_time: float = 0.1  # the share after which the first swarm waits for them; chosen
    grouping_budget: float = 500.0  # a smaller budget does without them; chosen
    whole_share: float = 0.2  # the whole space's weight beside the groups' total of 1; chosen
    overdraft: float = 1.5  # times its share, what a group's swarm may spend of the rest; chosen
    grouped: int = 1000  # the largest d; chosen
