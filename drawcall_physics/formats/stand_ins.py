"""Tells the files that a failed copy or a checkout has left in place of the real ones."""

_LFS = b"version https://git-lfs."


def missing_content(data: bytes | memoryview) -> str | None:
    """What the file is and the way out, to follow its name; None if it may be real."""
    if not data:
        return "is empty. Copy or export it again"
    if data[: len(_LFS)] == _LFS:
        return "is a Git LFS pointer. Fetch its content with `git lfs pull`"
    return None
