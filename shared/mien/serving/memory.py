"""Keeping a long-lived process as small as its work."""

import ctypes
import platform

TRIM_SECONDS = 5


def return_free_memory() -> None:
    """glibc keeps what each thread's heap once held, and every video brings new threads."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
