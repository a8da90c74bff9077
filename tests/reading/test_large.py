"""Large text files, which have a parser of their own, are checked to their last line."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.reading.common import values

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_large_table_equals_pandas_and_is_checked_to_the_end(read):
    data = np.random.default_rng(0).choice([0, 1, np.nan], (20_000, 5))
    frame = pd.DataFrame(data, index=[f"r{row}" for row in range(len(data))], columns=list("abcde"))
    pd.testing.assert_frame_equal(read(frame.to_csv()), frame.astype("boolean"))
    with pytest.raises(ValueError, match="'e' is not binary: line 20002 has '2'"):
        read(frame.to_csv() + "last,0,1,0,1,2\n")


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("30000,0,not selected", [0, 0]),
        ("007,1,1", [1, 1]),
        ("30000,1,257", "line 20002 has '257'"),
        ('"two\nlines",1,?', [1, -1]),
        ("\n30000,1,0", [1, 0]),
        ("30000,1", "line 20002 has 2 cell"),
        ("30000,1,0,1", "line 20002 has 4 cell"),
        ('"a,b",1,1\n30001,1', "line 20003 has 2 cell"),
        ("30000,1,1.0000000001", "line 20002 has '1.0000000001'"),
        ("Mean,1,0\n30000,1,0", "line 20002 .'Mean'"),
        ("30000,1,NA", [1, -1]),
        ("30000,✓,0", [1, 0]),
        ("30000,1,é", "line 20002 has 'é'"),
        ('30000, "1",0', [1, 0]),
        ("30000,1,\0", "not plain text"),
    ],
)
def test_a_late_line_of_a_large_table_is_read_like_an_early_one(read, line, outcome):
    text = "id,a,b\n" + "".join(f"{row},{row % 2},0\n" for row in range(20_000)) + line + "\n"
    if isinstance(outcome, str):
        with pytest.raises(ValueError, match=outcome):
            read(text)
    else:
        table = read(text)
        assert (len(table), values(table)[-1]) == (20_001, outcome)
        assert str(table.index[-1]) == line.split(",")[0].strip('"\n')


@pytest.mark.parametrize("label", ["one line", '"two\nlines"'])
def test_lines_are_counted_across_the_blocks_of_a_file_of_megabytes(read, label):
    rows = [f"{'name ' * 40}{row},{row % 2},{row % 3 // 2}" for row in range(15_000)]
    text = "A title\n\nname,a,b\n" + f"{label},1,1\n" + "\n".join(rows)
    assert values(read(text))[1:] == [[row % 2, row % 3 // 2] for row in range(15_000)]
    with pytest.raises(ValueError, match=f"line {len(text.splitlines()) + 1} has '2'"):
        read(text + "\nlast,0,2")


def test_empty_lines_take_no_room_in_the_columns(read):
    text = ",".join(f"c{at}" for at in range(500)) + "\n" + "✓,✗," * 249 + "✓,✗\n"
    tracemalloc.start()
    table = read(text + ",".join("✗✓" * 250) + "\n" * 150_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values(table) == [[1, 0] * 250, [0, 1] * 250]
    assert peak < 100e6  # a cell for each line would take 600 MB
