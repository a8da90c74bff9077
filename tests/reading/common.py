"""Helpers that the tests of the reader share."""


def values(table):
    """The cells as lists, with -1 for missing."""
    return table.astype("Int8").fillna(-1).to_numpy(int).tolist()
