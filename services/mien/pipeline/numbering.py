"""Track numbers that outlast a face's being hidden. No name ever passes along with one."""

import itertools
from collections.abc import Sequence, Set
from typing import NamedTuple

from mien.pipeline.events import ABSENT_SECONDS
from mien.pipeline.identity import Identity

MEMORY_SECONDS = 10.0


class _Holder(NamedTuple):
    identity: Identity
    last_seen: float


class Numbering:
    def __init__(self, *, live: bool) -> None:
        """A camera's face is numbered at its first glimpse, which is too soon to recognise it."""
        self._live = live
        self._memory = ABSENT_SECONDS if live else MEMORY_SECONDS  # an ended track stays ended
        self._holders: dict[int, _Holder] = {}
        self._unused = itertools.count(1)

    def numbers(
        self, identities: Sequence[Identity], sure: Set[Identity], time: float
    ) -> list[int]:
        """For the faces of the next frame. No two get the same.

        A face that is not `sure` may have taken over another's track, and yields its number to
        that other.
        """
        self._holders = {
            number: holder
            for number, holder in self._holders.items()
            if time - holder.last_seen <= self._memory
        }
        held = {holder.identity: number for number, holder in self._holders.items()}
        absent = {number: each for each, number in held.items() if each not in sure}
        newcomers = {
            each: self._number_for(each, absent) for each in identities if each not in held
        }
        kept = {each: number for each, number in held.items() if number not in newcomers.values()}
        numbers = [
            newcomers.get(each) or kept.get(each) or next(self._unused) for each in identities
        ]
        self._holders |= {
            number: _Holder(each, time) for number, each in zip(numbers, identities, strict=True)
        }
        return numbers

    def _number_for(self, newcomer: Identity, absent: dict[int, Identity]) -> int:
        same = [
            number
            for number, each in absent.items()
            if newcomer.has_name_of(each) or (not self._live and newcomer.looks_like(each))
        ]
        if not same:
            return next(self._unused)
        del absent[same[0]]
        return same[0]
