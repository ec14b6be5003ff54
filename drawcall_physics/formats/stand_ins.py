"""Tells the files that a failed copy or a checkout has left in place of the real ones."""


def missing_content(data: bytes) -> str | None:
    """What the file is and the way out, to follow its name; None if it may be real."""
    if not data:
        return "is empty. Copy or export it again"
    if data.startswith(b"version https://git-lfs."):
        return "is a Git LFS pointer. Fetch its content with `git lfs pull`"
    return None
