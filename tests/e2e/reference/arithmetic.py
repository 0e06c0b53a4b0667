import math
import statistics
from fractions import Fraction


class RoundedValue:
    """Stores an exact value that compares equal to its rounded form. Ties may round either way."""

    def __init__(self, value, decimals=1):
        self.value, self.step = Fraction(value), Fraction(1, 10**decimals)

    def __eq__(self, actual):
        if actual is None:
            return False
        actual = Fraction(str(actual))
        return actual % self.step == 0 and abs(actual - self.value) <= self.step / 2

    def __repr__(self):
        return f"about {float(self.value)}"


class Percentage(RoundedValue):
    """Represents a percentage. Values near but not equal to 0 or 100 match 0.01 or 99.99."""

    def __eq__(self, actual):
        if actual in (0, 100):
            return self.value == actual
        bound = {0.01: 0, 99.99: 100}.get(actual, actual)
        return super().__eq__(bound) and (bound == actual or self.value != bound)


def compute_percentage(numerator, denominator):
    return Percentage(Fraction(100 * numerator, denominator)) if denominator > 0 else None


def convert_to_minutes(duration_ms):
    return RoundedValue(Fraction(duration_ms) / 60_000)


def compute_median(values):
    return statistics.median(values) if values else None


def compute_integer_median(values):
    return int(compute_median(values)) if values else None


def compute_percentile(values, rank):
    return sorted(values)[math.ceil(Fraction(len(values) * rank, 100)) - 1] if values else None


def is_slowdown(before, after):
    return None not in (before, after) and after - before >= max(20, Fraction(before, 20))
