class Error(Exception):
    """A fault in a qc program or its input. Its text is what the qc command would print."""

    __module__ = "qc"

    file: str | None = None
    line: int | None = None
