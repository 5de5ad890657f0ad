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
