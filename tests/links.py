import contextlib

import pytest


def link(path, target):
    """Windows lets only some accounts make a symbolic link."""
    with contextlib.suppress(OSError):
        path.symlink_to(target, target_is_directory=target.is_dir())
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
