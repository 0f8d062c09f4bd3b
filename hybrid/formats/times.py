"""The time column of a tracks file, as a clock for each video."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

import numpy as np

from hybrid.formats.columns import words
from hybrid.formats.table import Table
from hybrid.tracks import Clock

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
    "days": 86400.0,
}
_STEMS = ("time", "timestamp", "t", "ts", "elapsed", "frame_time", "video_time", "pos")
NAMES = (
    *(stem for stem in _STEMS if stem != "pos"),
    *("datetime", "pts_time", "seconds", "sec", "secs", "ms", "msec", "milliseconds", "days"),
    *(f"{stem}_{unit}" for stem in _STEMS for unit in UNITS),
)
"""What a time column is called."""
LONGEST_FRAME = 7.0
"""Seconds. A frame of more is as likely to be in milliseconds: 8 of those make 125 a second."""
SHORTEST_FRAME = 5e-4
"""A frame of less is as likely to be in days, as a spreadsheet counts them."""
_SINCE_1970 = 1e9, 4e9
"""The seconds of the years 2001 to 2096."""
_CLOCK_TIME = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_DATES = (
    *(f"%d{mark}%m{mark}{year}" for mark in "/.-" for year in ("%Y", "%y")),
    *(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%Y", "%y")),
    *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y"),
)
_HOURS = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f", "%I:%M:%S %p", "%I:%M:%S.%f %p")


def read_times(table: Table, name: str) -> tuple[np.ndarray, bool]:
    """The column "time", called `name`, in seconds; and whether anything showed its unit.

    Cells are numbers, [hours:]minutes:seconds, or dates. An empty one is NaN.
    """
    cells, times = table.columns["time"], {"": np.nan}
    spelt = any(":" in cell for cell in cells[:100])
    if spelt:
        times |= _local_dates(table)
    for row, cell in enumerate(cells):
        if cell not in times:
            times[cell] = _spelt(table, row) if spelt else table.number(row, "time")
    values = np.array([times[cell] for cell in cells])
    if spelt:
        return values, True
    named = [UNITS[word] for word in words(name) if word in UNITS]
    least = np.nanmin(values, initial=np.inf)
    dated = [u for u in (1, 1e-3, 1e-6, 1e-9) if _SINCE_1970[0] < least * u < _SINCE_1970[1]]
    return values * (*named, *dated, 1)[0], bool(named or dated)


def frames_at(seconds: np.ndarray) -> np.ndarray:
    """Frame numbers for rows that have only times. A longer wait is of frames without a box."""
    moments, places = np.unique(seconds, return_inverse=True)
    gaps = np.diff(moments)
    steps = (gaps / np.median(gaps)).round().clip(1) if len(gaps) else gaps
    return np.cumsum([1, *steps])[places]


def clock_of(frames: np.ndarray, seconds: np.ndarray) -> Clock | None:
    """The clock of one video's rows; None if it never advances. ValueError if it runs back.

    Where frames share a time, as in a log of whole seconds, the first has it. A date counts from
    the video's first row.
    """
    known = ~np.isnan(seconds)
    order = np.lexsort((seconds[known], frames[known]))
    numbers, firsts = np.unique(frames[known][order], return_index=True)
    times = seconds[known][order][firsts]
    steps = np.diff(times, prepend=-np.inf)
    if (steps < 0).any():
        raise ValueError(f"the time goes backwards at frame {numbers[(steps < 0).argmax()]:.0f}")
    if (steps > 0).sum() < 2:
        return None
    return Clock(numbers[steps > 0], times[steps > 0] - times[0] * (times[0] > _SINCE_1970[0]))


def _local_dates(table: Table) -> dict[str, float]:
    """The cells as times since 1970, if a spreadsheet has written them in its country's way.

    Only the time between them is used, so the order of day and month seldom matters.
    """
    cells = sorted(set(table.columns["time"]) - {""})
    readings = []
    for date, hour in product(_DATES, _HOURS):
        with suppress(ValueError):
            dates = [datetime.strptime(f"{cell}Z", f"{date} {hour}%z") for cell in cells]
            readings.append(np.array([date.timestamp() for date in dates]))
    if any(np.ptp(other - readings[0]) > 1 for other in readings):
        raise table.error(0, "the dates could have the day or the month first. Write 2025-01-31.")
    return dict(zip(cells, readings[0].tolist(), strict=True)) if readings else {}


def _spelt(table: Table, row: int) -> float:
    cell = table.columns["time"][row]
    # pandas writes a Timedelta as "0 days 00:00:01.5".
    if parts := _CLOCK_TIME.fullmatch(cell.removeprefix("0 days ")):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts.groups("0"))
        return (hours * 60 + minutes) * 60 + seconds
    try:
        date = datetime.fromisoformat(cell)
    except ValueError:
        cause = f'the time "{cell}" is not seconds, 00:01:02.5 or 2025-01-31 00:01:02.5.'
        raise table.error(row, cause) from None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
