import pytest
from sklearn.datasets import load_breast_cancer


@pytest.fixture(scope="module")
def tumours():
    table = load_breast_cancer(as_frame=True).data
    return table > table.median()
