"""The exception for faults that a user can mend."""


class AesError(Exception):
    """A cause and its remedy. The command line and the workflow show it without a traceback."""
