"""The inner loops of the filter and the smoother, compiled by Numba.

A belief is a short list of places, with a probability for each mode of each. The code is plain loops
over arrays made elsewhere, since that is what compiles quickly. It is one file because Numba's cache does
not notice a change in another.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from localization.engine.contract import LATE_S
from localization.engine.records import NONE, TRACK_ENDS_AFTER_S
from localization.engine.tracker.motion import MODES, PAUSED, SETTLED, Motion
from localization.engine.tracker.signals import Seconds

Array = NDArray[Any]
inner = njit(cache=True, fastmath={"reassoc", "contract", "arcp", "nsz"}, error_model="numpy", nogil=True)

# The radio map's three bytes for each anchor and place.
LEVEL_STEP_DB, SPREAD_STEP_DB, HEARING_STEP = -0.5, 0.1, -0.05
LOG_SPREAD = np.log(np.maximum(np.arange(256), 1) * SPREAD_STEP_DB).astype(np.float32)
UNITS = np.exp(-LOG_SPREAD)
PRECISION = np.exp(-2 * LOG_SPREAD)

SEEDS, SEED_CHANCE = 4, 1e-5  # each second tries a few far places, so that a lost subject is found again
OFFSET_DRIFT = 0.002  # dB² a second
OFFSET_MEMORY_S = 20  # errors last about this long, so this many seconds make one measurement
LEAST_NEWS = 0.1  # the longer a subject rests, the more its signals repeat the same errors
TALLIES, TALLY_MEMORY = 64, 0.96
RATE_MEMORY = 0.98
SWITCH_AREA_AT = 1.5  # live, another area must be this much likelier than the one shown

ESTIMATE = np.dtype(
    [
        ("place", "i4"),  # the likeliest in the chosen area, or NONE where the subject is absent
        ("silent_s", "i4"),
        ("x_m", "f4"),
        ("y_m", "f4"),
        ("spread_m", "f4"),  # the root of the mean squared distance from the point
        ("confidence", "f4"),
        ("still", "f4"),  # the chance that the subject is not moving
        ("missed", "f4"),  # how unlikely the silence is for someone still here, as a log
    ],
    align=True,
)
SUBJECT = np.dtype(
    [
        ("stepped_s", "i8"),  # the second that the belief is about
        ("heard_s", "i8"),
        ("late_until_s", "i8"),  # until then, silence may only mean that readings are on their way
        ("size", "i8"),  # of the belief
        ("best", "i8"),
        ("offset_db", "f8"),
        ("offset_var", "f8"),
        ("heard", "f8"),  # recent seconds with a reading
        ("expected", "f8"),  # and how many the map expected
        ("lately", "f4", (TALLIES,)),  # how often each anchor was heard; on a large site some share a tally
        ("news", "f8"),  # what the anchors last heard counted for, on average
        ("rest_s", "f8"),  # how long it has been settled
        ("overdue", "f8"),  # those expected since the last reading
    ]
)


class Radio(NamedTuple):
    table: Array  # by anchor and place: level, spread and chance of being heard
    likely: Array  # for each anchor or class, the places where it most likely leads
    prior: Array
    busy: Array  # by place: the log of 1 + the anchors expected in a second / burst
    bias_db: Array  # by anchor
    trusted: Array  # by anchor
    hint_class: Array  # by place
    level_weight: float
    hearing_weight: float
    tail: float
    skew: float
    burst: float
    sway_var: float
    repeats: float
    rest_s: float
    prune: float


class Plan(NamedTuple):
    """Zones are the areas, and the rest of each floor."""

    x_m: Array
    y_m: Array
    floor: Array
    zone: Array
    walled: Array  # by zone


class Scratch(NamedTuple):
    mass: Array  # by state; zero between steps
    listed: Array  # by place; false between steps
    places: Array
    like: Array
    weight: Array
    modes: Array
    news: Array  # by signal of one second
    totals: Array  # by zone or floor; zero between steps


@inner
def _seed(radio: Radio, lead: int, time_s: int, k: int) -> int:
    fraction = ((time_s % 4096) * SEEDS + k) * 0.6180339887 % 1.0
    return radio.likely[lead, int(fraction**3 * radio.likely.shape[1])]


@inner
def _predict(motion: Motion, places: Array, mass: Array, size: int, work: Scratch) -> int:
    """Move a belief on by one second, into the scratch. Returns how many places it reaches."""
    mix, near, move_to, move_mode, chance = (
        motion.mix, motion.near, motion.move_to, motion.move_mode, motion.move_chance
    )  # fmt: skip
    moved, listed, reached, modes = work.mass, work.listed, work.places, work.modes
    count = 0
    for i in range(size):
        place = places[i]
        for to in range(MODES):
            total = np.float32(0)
            for mode in range(MODES):
                total += mass[i, mode] * mix[mode, to]
            modes[to] = total
        for j in range(motion.near_start[place], motion.near_start[place + 1]):
            other = near[j]
            reached[count] = other
            count += 1 - listed[other]
            listed[other] = 1
        for j in range(motion.move_start[place], motion.move_start[place + 1]):
            moved[move_to[j]] += chance[j] * modes[move_mode[j]]
    return count


@inner
def _add(motion: Motion, work: Scratch, count: int, place: int, mass: float) -> int:
    for mode in range(MODES):
        work.mass[place * MODES + mode] += mass * motion.first_mode[mode]
    work.places[count] = place
    count += 1 - work.listed[place]
    work.listed[place] = 1
    return count


@inner
def _weigh(radio: Radio, seconds: Seconds, second: int, subject: Any, work: Scratch, count: int) -> None:
    """The log-likelihood of one second's signals at each place in the scratch."""
    table, anchors, rssi, bias, trusted = (
        radio.table,
        seconds.anchor,
        seconds.rssi,
        radio.bias_db,
        radio.trusted,
    )
    first, end, hint = seconds.start[second], seconds.start[second + 1], seconds.hint[second]
    common_precision = 1 / (subject.offset_var + radio.sway_var)
    offset, lately, news = subject.offset_db, subject.lately, work.news
    # Whatever made an anchor heard a moment ago is still at work, so hearing it again says less.
    heard, count_trusted = 0.0, 1e-9
    for j in range(first, end):
        news[j - first] = trusted[anchors[j]] / (1 + lately[anchors[j] % TALLIES] / radio.repeats)
        heard += news[j - first]
        count_trusted += trusted[anchors[j]]
        lately[anchors[j] % TALLIES] += 1
    subject.news = heard / count_trusted
    for k in range(TALLIES):
        lately[k] = lately[k] * TALLY_MEMORY + 1e-9
    for i in range(count):
        place = work.places[i]
        pull, precision, hearing, log_spread = 0.0, common_precision, 0.0, 0.0
        for j in range(first, end):
            a = np.uint64(anchors[j])
            if trusted[a]:
                weight = PRECISION[table[a, place, 1]]
                pull += weight * (rssi[j] - bias[a] - offset - LEVEL_STEP_DB * table[a, place, 0])
                precision += weight
                log_spread += LOG_SPREAD[table[a, place, 1]]
                hearing += news[np.uint64(j - first)] * table[a, place, 2]
        common, product = pull / precision, 1.0
        for j in range(first, end):
            a = np.uint64(anchors[j])
            if trusted[a]:
                error = rssi[j] - bias[a] - offset - common - LEVEL_STEP_DB * table[a, place, 0]
                error = error * UNITS[table[a, place, 1]] - 1.3 * radio.skew
                error += radio.skew * abs(error)
                product *= 1 + error * error / radio.tail
        level = (radio.tail + 1) * np.log(min(product, 1e300)) + common * common * common_precision
        like = radio.hearing_weight * (
            HEARING_STEP * hearing - (heard + radio.burst * subject.news) * radio.busy[place]
        )
        like -= radio.level_weight * (level / 2 + log_spread)
        if hint != NONE:
            like += seconds.hints[hint, radio.hint_class[place]]
        work.like[i] = like


@inner
def _update(work: Scratch, count: int, prune: float, places: Array, mass: Array, likes: Array) -> int:
    """Multiply by the likelihoods, keep the places that matter, and clear the scratch."""
    moved, like, weight = work.mass, work.like, work.weight
    peak = -1e30
    for i in range(count):
        peak = max(peak, like[i])
    total = 0.0
    for i in range(count):
        like[i] = np.exp(max(np.float32(like[i] - peak), np.float32(-40)))
        before = np.float32(0)
        for mode in range(MODES):
            before += moved[np.uint64(work.places[i] * MODES + mode)]
        weight[i] = before * like[i]
        total += weight[i]
    least, kept = min(prune, 0.5 / count) * total / 1.2, count + len(places)
    while kept > len(places):
        least *= 1.2
        kept = 0
        for i in range(count):
            kept += weight[i] > least
    if kept < len(places) // 2 and least > prune * total * 1.1:
        least /= 1.2
    size = 0
    for i in range(count):
        place = work.places[i]
        if weight[i] > least and size < len(places):
            places[size], likes[size] = place, like[i] / total
            for mode in range(MODES):
                mass[size, mode] = moved[np.uint64(place * MODES + mode)] * likes[size] + np.float32(1e-20)
            size += 1
        for mode in range(MODES):
            moved[np.uint64(place * MODES + mode)] = 0
        work.listed[place] = 0
    return size


@inner
def _learn_offset(radio: Radio, seconds: Seconds, second: int, subject: Any) -> None:
    """A Kalman filter on the phone's offset, measured at the likeliest place."""
    pull, precision = 0.0, 0.0
    for j in range(seconds.start[second], seconds.start[second + 1]):
        a = seconds.anchor[j]
        if radio.trusted[a]:
            weight = PRECISION[radio.table[a, subject.best, 1]]
            pull += weight * (
                seconds.rssi[j] - radio.bias_db[a] - LEVEL_STEP_DB * radio.table[a, subject.best, 0]
            )
            precision += weight
    if precision > 0 and subject.offset_var > 0:
        gain = subject.offset_var / (subject.offset_var + OFFSET_MEMORY_S * (1 / precision + radio.sway_var))
        subject.offset_db += gain * (pull / precision - subject.offset_db)
        subject.offset_var = subject.offset_var * (1 - gain) + OFFSET_DRIFT


@inner
def _step(
    motion: Motion,
    radio: Radio,
    seconds: Seconds,
    second: int,
    time_s: int,
    subject: Any,
    work: Scratch,
    before: tuple[Array, Array],
    after: tuple[Array, Array, Array],
) -> None:
    """One second of the forward filter. `second` is NONE for a silent one; `after` may be `before`."""
    count = _predict(motion, before[0], before[1], subject.size, work)
    if second == NONE:
        # Silence says little about a tag that seldom speaks, and less and less as it goes on.
        rate = min(1.0, subject.heard / (subject.expected + subject.overdue + 1))
        weight = radio.hearing_weight * radio.burst * subject.news * rate / (1 + subject.overdue / 5)
        for i in range(count):
            work.like[i] = -weight * radio.busy[work.places[i]]
    else:
        lead = seconds.lead[second]
        for k in range(0 if subject.size else TALLIES):
            subject.lately[k] = 0
        for k in range(SEEDS if subject.size else radio.likely.shape[1]):
            place = _seed(radio, lead, time_s, k) if subject.size else radio.likely[lead, k]
            count = _add(motion, work, count, place, SEED_CHANCE if subject.size else radio.prior[place])
        _weigh(radio, seconds, second, subject, work, count)
    if subject.rest_s > radio.rest_s:
        news = max(radio.rest_s / subject.rest_s, LEAST_NEWS)
        for i in range(count):
            work.like[i] *= news
    subject.size = _update(work, count, radio.prune, after[0], after[1], after[2])
    settled = 0.0
    for i in range(subject.size):
        settled += after[1][i, SETTLED]
    subject.rest_s = subject.rest_s + 1 if settled > 0.3 else subject.rest_s * 0.9
    best = 0
    for i in range(count):
        if work.weight[i] > work.weight[best]:
            best = i
    subject.best, subject.stepped_s = work.places[best], time_s
    subject.overdue += 1 - np.exp(-radio.burst * radio.busy[subject.best])
    if second != NONE:
        subject.heard = subject.heard * RATE_MEMORY + 1
        subject.expected = subject.expected * RATE_MEMORY + subject.overdue
        subject.heard_s, subject.overdue = time_s, 0.0
        _learn_offset(radio, seconds, second, subject)


@inner
def _likeliest(group: Array, places: Array, size: int, work: Scratch, favourite: int) -> tuple[int, float]:
    """The floor or zone with the most weight, and that weight."""
    totals = work.totals
    for i in range(size):
        totals[group[places[i]]] += work.weight[i]
    best: Any = np.int64(group[places[0]])
    for i in range(size):
        if totals[group[places[i]]] > totals[best]:
            best = group[places[i]]
    if favourite != NONE and totals[favourite] * SWITCH_AREA_AT > totals[best]:
        best = favourite
    weight = totals[best]
    for i in range(size):
        totals[group[places[i]]] = 0
    return best, weight


@inner
def _estimate(plan: Plan, places: Array, mass: Array, size: int, work: Scratch, shown: int, out: Any) -> None:
    """Sum a belief up. `shown` is the place given a second ago, or NONE."""
    total: Any = 0.0
    weight, still = work.weight, 0.0
    for i in range(size):
        each = np.float32(0)
        for mode in range(MODES):
            each += mass[i, mode]
        weight[i] = each
        total += each
        still += mass[i, PAUSED] + mass[i, SETTLED]
    floor, _ = _likeliest(plan.floor, places, size, work, NONE if shown == NONE else plan.floor[shown])
    for i in range(size):
        weight[i] *= plan.floor[places[i]] == floor
    zone, inside = _likeliest(plan.zone, places, size, work, NONE if shown == NONE else plan.zone[shown])
    best, x, y, share = NONE, 0.0, 0.0, 0.0
    for i in range(size):
        place = places[i]
        if plan.zone[place] == zone and (best == NONE or weight[i] > weight[best]):
            best = i
        # The point stays in the room that is named.
        if plan.zone[place] == zone or not (plan.walled[zone] or np.isnan(plan.x_m[place])):
            x += weight[i] * plan.x_m[place]
            y += weight[i] * plan.y_m[place]
            share += weight[i]
    x, y, square, share = x / share, y / share, 0.0, 0.0
    for i in range(size):
        if not np.isnan(plan.x_m[places[i]]):
            square += weight[i] * ((plan.x_m[places[i]] - x) ** 2 + (plan.y_m[places[i]] - y) ** 2)
            share += weight[i]
    out.place, out.x_m, out.y_m = places[best], x, y
    out.spread_m, out.confidence, out.still = np.sqrt(square / share), inside / total, still / total


@inner
def follow(
    motion: Motion,
    radio: Radio,
    plan: Plan,
    seconds: Seconds,
    runs: Array,
    from_s: int,
    subjects: Array,
    latest: Array,
    places: Array,
    mass: Array,
    work: Scratch,
    likes: Array,
    out: Array,
    seen: Array,
) -> None:
    """Step many subjects on, and fill `out[run, t]` for each second from `from_s`.

    A run is a subject's row, its belief's row, and its first and end second. `seen` gets the likeliest
    place and the offset at each heard second.
    """
    until_s = from_s + out.shape[1] - 1
    for run in range(len(runs)):
        subject, shown = subjects[runs[run, 0]], latest[runs[run, 0]]
        slot, second, end = runs[run, 1], runs[run, 2], runs[run, 3]
        before, after = (places[slot], mass[slot]), (places[slot], mass[slot], likes)
        for time_s in range(max(subject.stepped_s + 1, from_s - LATE_S - 1), until_s + 1):
            heard = second < end and seconds.time_s[second] == time_s
            if not heard and (subject.size == 0 or time_s - subject.heard_s >= TRACK_ENDS_AFTER_S):
                subject.size, subject.overdue, subject.rest_s, shown.place = 0, 0.0, 0.0, NONE
                continue
            awaited = second == end and time_s <= subject.late_until_s and time_s > until_s - LATE_S
            if not awaited:
                _step(motion, radio, seconds, second if heard else NONE, time_s, subject, work, before, after)
                # A tag that seldom speaks stays where it was shown until its next reading is due.
                if heard or subject.heard > 0.2 * (subject.expected + subject.overdue):
                    _estimate(plan, places[slot], mass[slot], subject.size, work, shown.place, shown)
            if heard:
                seen[second, 0], seen[second, 1] = subject.best, subject.offset_db
                second += 1
            if time_s >= from_s:
                shown.silent_s = time_s - subject.heard_s
                sure = min(subject.heard, 3.0)
                shown.missed = sure * np.log1p(
                    subject.overdue * subject.heard / (subject.expected + 1) / sure
                )
                out[run, time_s - from_s] = shown


@inner
def _step_back(
    motion: Motion, places: Array, size: int, anywhere: float, work: Scratch, future: Array
) -> None:
    """How well each state of a belief explains the future, given that of the next second in the scratch."""
    mix, move_to, move_mode, chance = motion.mix, motion.move_to, motion.move_mode, motion.move_chance
    ahead, modes = work.mass, work.modes
    for i in range(size):
        for mode in range(MODES):
            modes[mode] = 0
        for j in range(motion.move_start[places[i]], motion.move_start[places[i] + 1]):
            modes[move_mode[j]] += chance[j] * ahead[move_to[j]]
        for mode in range(MODES):
            total = np.float32(anywhere)
            for to in range(MODES):
                total += mix[mode, to] * modes[to]
            future[i, mode] = total


@inner
def smooth(
    motion: Motion,
    radio: Radio,
    plan: Plan,
    seconds: Seconds,
    second_at: Array,
    from_s: int,
    subjects: Array,
    places: Array,
    mass: Array,
    likes: Array,
    sizes: Array,
    work: Scratch,
    future: Array,
    out: Array,
) -> None:
    """Filter one subject through a stretch of seconds, then go back over it.

    Any belief that it has about the second before is in the first row.
    """
    subject = subjects[0]
    for t in range(len(out)):
        before, after = (places[max(t - 1, 0)], mass[max(t - 1, 0)]), (places[t], mass[t], likes[t])
        _step(motion, radio, seconds, second_at[t], from_s + t, subject, work, before, after)
        sizes[t], out[t].silent_s = subject.size, from_s + t - subject.heard_s
    for i in range(subject.size):
        for mode in range(MODES):
            future[i, mode] = 1
    ahead = work.mass
    for t in range(len(out) - 1, -1, -1):
        for i in range(sizes[t]):
            for mode in range(MODES):
                mass[t, i, mode] *= future[i, mode]
                ahead[np.uint64(places[t, i] * MODES + mode)] = future[i, mode] * likes[t, i]
        _estimate(plan, places[t], mass[t], sizes[t], work, np.int64(NONE), out[t])  # type: ignore[arg-type]
        anywhere = 1e-15
        for k in range(0 if second_at[t] == NONE else SEEDS):
            place = _seed(radio, seconds.lead[second_at[t]], from_s + t, k)
            for mode in range(MODES):
                anywhere += SEED_CHANCE * motion.first_mode[mode] * ahead[place * MODES + mode]
        if t:
            _step_back(motion, places[t - 1], sizes[t - 1], anywhere, work, future)
        for i in range(sizes[t]):
            for mode in range(MODES):
                ahead[np.uint64(places[t, i] * MODES + mode)] = 0
