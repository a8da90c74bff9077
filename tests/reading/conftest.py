import pytest

from swarmlab import read_binary


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_binary(tmp_path / name, **options)

    return read
