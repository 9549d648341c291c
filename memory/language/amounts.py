"""Writing a reading's value with its unit."""

from decimal import Decimal


def figure(value: float) -> str:
    """With no exponent and no trailing zeros."""
    return f"{Decimal(f'{value + 0.0:.12g}'):f}"


def amount(value: float, unit: str, *, timed: bool = False) -> str:
    """As "84.5 kg", "6/10", "12 stone 4 lb" or "£40".

    Minutes that have seconds are as a stopwatch has them, "28:30" or "1:52:05". With `timed`, all are.
    """
    if unit == "minutes" and value >= 0 and (timed or round(value * 60) % 60):
        minutes, seconds = divmod(round(value * 60), 60)
        hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
        return f"{hours}:{seconds:02}"
    if unit == "stone" and value >= 1 and value % 1:
        stone, pounds = divmod(round(value * 14, 1), 14)
        return f"{stone:.0f} stone" + (f" {figure(round(pounds, 1))} lb" if pounds else "")
    number = figure(round(value, 2) if abs(value) >= 1 else value)
    if unit in ("£", "$", "€"):
        return f"{unit}{number}"
    return f"{number}{unit}" if unit.startswith(("/", "%", "°")) else f"{number} {unit}".rstrip()
