"""The beta distribution, on which every exact interval and test here rests."""

import math
from functools import lru_cache
from statistics import NormalDist

_TINY = 1e-300


def normal_quantile(chance: float) -> float:
    return NormalDist().inv_cdf(chance)


def beta_cdf(x: float, a: float, b: float) -> float:
    """The chance that a Beta(a, b) variable is at most `x`."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):  # the fraction converges fast only below the mean
        return 1 - _kernel(x, a, b) * _continued_fraction(1 - x, b, a) / b
    return _kernel(x, a, b) * _continued_fraction(x, a, b) / a


@lru_cache(maxsize=4096)
def beta_quantile(chance: float, a: float, b: float) -> float:
    """The inverse of `beta_cdf`. With a shape of 0, all the mass is at that end."""
    if a <= 0 or b <= 0:
        return float(a > 0)
    mean = a / (a + b)
    x = mean + normal_quantile(chance) * math.sqrt(mean * (1 - mean) / (a + b + 1))
    below, above = 0.0, 1.0
    for _ in range(200):  # Newton's method, halving the bracket where a step would leave it
        if not below < x < above:
            x = (below + above) / 2
            if above - below < 1e-15:
                break
        excess = beta_cdf(x, a, b) - chance
        below, above = (below, x) if excess > 0 else (x, above)
        step = excess * x * (1 - x) / max(_kernel(x, a, b), _TINY)
        if abs(step) < 1e-9 * min(x, 1 - x):
            return x - step
        x -= step
    return x


def _kernel(x: float, a: float, b: float) -> float:
    """The density times x(1 - x)."""
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(scale + a * math.log(x) + b * math.log1p(-x))


def _continued_fraction(x: float, a: float, b: float) -> float:
    """The incomplete beta function's fraction, by Lentz's method."""
    c, d = 1.0, 1 / ((1 - (a + b) * x / (a + 1)) or _TINY)
    value = d
    for m in range(1, 100_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            d = 1 / ((1 + term * d) or _TINY)
            c = (1 + term / c) or _TINY
            value *= c * d
        if abs(c * d - 1) < 1e-14:
            break
    return value
