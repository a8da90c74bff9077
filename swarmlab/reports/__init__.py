"""Run notebooks with checked parameters, and write what they make as files and HTML."""


class ReportError(Exception):
    """A run was refused or failed. The message is one line for the user."""
