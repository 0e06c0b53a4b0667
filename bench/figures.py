"""Repeats measurements in rounds, compares them with their targets and prints Markdown rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

ROUND_COUNT = 3
TABLE_HEADER = "| Work | Baseline | Median | Range | Target | Result |\n|---|---|--:|--:|--:|---|"


def format_number(value: float) -> str:
    """Formats `value` with three significant digits and no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:g}"


@dataclass(frozen=True)
class Quantity:
    value: float
    template: str  # This contains "{}" for the value, as in "{} ms".

    def __str__(self) -> str:
        return self.template.replace("{}", format_number(self.value))


@dataclass(frozen=True)
class Figure:
    """One round's measurement. The bounds of its target are in the unit of `quantity`."""

    work: str  # This identifies the row, so it is the same in each round.
    quantity: Quantity
    baseline: Quantity | None = None
    minimum: float | None = None
    maximum: float | None = None
    details: Sequence[Quantity] = ()  # These are printed after `work`.

    @property
    def meets_target(self) -> bool:
        value = self.quantity.value
        return (self.minimum is None or value >= self.minimum) and (
            self.maximum is None or value <= self.maximum
        )


def compute_median(quantities: Sequence[Quantity]) -> Quantity:
    """Returns the lower middle element, so that the result is always a measured value."""
    return sorted(quantities, key=lambda quantity: quantity.value)[(len(quantities) - 1) // 2]


@dataclass(frozen=True)
class Row:
    """The figures of one work, one for each round."""

    figures: Sequence[Figure]

    def __str__(self) -> str:
        first = self.figures[0]
        quantities = [figure.quantity for figure in self.figures]
        values = [quantity.value for quantity in quantities]
        baselines = [figure.baseline for figure in self.figures if figure.baseline]
        columns = zip(*(figure.details for figure in self.figures), strict=True)
        details = "; ".join(str(compute_median(column)) for column in columns)
        template = first.quantity.template
        bounds = [
            f"{sign} {Quantity(bound, template)}"
            for sign, bound in (("≥", first.minimum), ("≤", first.maximum))
            if bound is not None
        ]
        result = "met" if all(figure.meets_target for figure in self.figures) else "missed"
        cells = [
            f"{first.work} ({details})" if details else first.work,
            compute_median(baselines) if baselines else "",
            compute_median(quantities),
            template.replace("{}", f"{format_number(min(values))} to {format_number(max(values))}"),
            ", ".join(bounds),
            result if bounds else "",
        ]
        return f"| {' | '.join(map(str, cells))} |"


def measure_rounds(measure_round: Callable[[], Iterable[Figure]]) -> list[Row]:
    """Calls `measure_round` ROUND_COUNT times, then prints and returns a row for each work.

    Each call must measure its own baselines, and return the same works in the same order.
    """
    rounds = [list(measure_round()) for _ in range(ROUND_COUNT)]
    rows = [Row(figures) for figures in zip(*rounds, strict=True)]
    for row in rows:
        print(row, flush=True)
    return rows
