import os
import subprocess
import sys

SCRIPT = """
import joblib
from scipy.optimize import LinearConstraint, rosen

from swarmlab.cluster import Hierarchical, TwoStep
from swarmlab.datasets import make_bars
from swarmlab.factor import GDCLS, NBFA, SDD, BooleanFactorization
from swarmlab.pso import ERPSO, minimize

X = make_bars(flip=0.1, random_state=0).data
boolean = [NBFA(random_state=0), BooleanFactorization(random_state=0)]
for model in [*boolean, SDD(64), GDCLS(64, random_state=0)]:
    print(type(model).__name__, joblib.hash([model.fit_transform(X), model.components_]))
for model in [Hierarchical(64), TwoStep(32)]:
    print(type(model).__name__, joblib.hash(model.fit_predict(X.T)))
for options in [{}, {"method": ERPSO()}, {"constraints": LinearConstraint([1] * 30, 5, 5)}]:
    print(minimize(rosen, [(-5, 5)] * 30, max_evals=2000, rng=0, **options).fun.hex())
"""


def results(threads):
    names = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"]
    environment = os.environ | dict.fromkeys(names, str(threads))
    return subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)


def test_a_seed_gives_the_same_bits_on_one_thread_and_on_two():
    one = results(1).splitlines()
    assert len(one) == 9
    assert results(2).splitlines() == one
