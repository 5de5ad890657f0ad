"""a() calls only a2(), and b() only b2(): directly, through C, and through a generator."""
import native
from truth import say


def a2():
    return 1


def b2():
    x = y = z = 2
    return x + y + z


def a_items():
    yield a2()


def b_items():
    yield b2()


def a():
    k = m = n = o = p = q = r = s = t = u = v = w = 0  # a larger frame, so that dead frames lie above b's
    a2()
    native.call(a2)
    return sum(a_items()), k, m, n, o, p, q, r, s, t, u, v, w


def b():
    b2()
    native.call(b2)
    return sum(b_items())


def loop():
    say("ready")
    while True:
        a()
        b()


loop()
