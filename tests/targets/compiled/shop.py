"""For mypyc."""
from typing import Callable, Iterator


class Till:
    def add_up(self, rest: Callable[[], None]) -> int:
        def count_coins() -> int:
            return next(self.each_coin(rest))
        return count_coins()

    def each_coin(self, rest: Callable[[], None]) -> Iterator[int]:
        rest()
        yield 1


def close_shop(rest: Callable[[], None]) -> int:
    return Till().add_up(rest)


def up(rest: Callable[[], None]) -> None:
    def lock_and_tidy() -> None:  # lock_and_tidy_up, which could as well be lock_and inside tidy_up
        tidy_up(rest)
    lock_and_tidy()


def tidy_up(rest: Callable[[], None]) -> None:
    def sweep() -> None:
        def corner() -> None:  # corner_tidy_up_sweep, which is not inside the sweep below
            rest()
        corner()
    sweep()


def sweep() -> None:
    pass
