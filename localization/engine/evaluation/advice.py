"""A result in plain words: how good it is, where it is weak, and what to do next."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from localization.engine.evaluation.ranking import Result

CONFUSED_SHARE = 0.2
WEAK_F1 = 0.6
WELL_SURVEYED_S = 600
THIN_S = 60
MOST_OF_A_KIND = 3


@dataclass(frozen=True)
class Advice:
    finding: str
    action: str
    areas: tuple[int, ...] = ()


def verdict(result: Result, headline: str) -> str:
    scores = result["scores"]
    if headline == "mean_m":
        if "median_m" not in scores:
            return "It gave no position on the plan."
        return (
            f"Half of the positions are within {scores['median_m']:.1f} m of the truth, "
            f"and nine in ten within {scores['p90_m']:.1f} m."
        )
    reliable = sum(area["f1"] >= WEAK_F1 for area in result["areas"])
    return (
        f"It names the right area {scores.get('accuracy', 0):.0%} of the time, "
        f"and is mostly right about {reliable} of the {len(result['areas'])} areas tested."
    )


def how_tested(report: Result) -> str:
    if report["protocol"] == "shuffled":
        return (
            f"Optimistic: the retail paper's shuffled {report['folds']}-fold test, in which neighbouring "
            "moments are both learnt and tested. Expect worse in real use."
        )
    if "stretches" in report["kept_whole"]:
        return (
            "Somewhat optimistic: areas were surveyed only once, so it was tested on other stretches of the "
            "same survey. Survey again on another day for a truer figure."
        )
    still = " They were surveyed standing still, so the error on the move may differ." * report["at_rest"]
    units = " and ".join(report["kept_whole"])
    return f"Tested on whole {units} that it had not seen, in {report['folds']} rounds.{still}"


def advice(result: Result, headline: str, names: Mapping[int, str], rooms: Sequence[int]) -> list[Advice]:
    """`names` has the areas that still exist, and `rooms` those of them that people should be found in."""
    areas = {area["area"]: area for area in result["areas"] if area["area"] in names}
    if headline == "mean_m":
        return [*_unanswered(result), *_far_off(result, areas, names)]
    confused = list(_confusions(result, areas, names))[:MOST_OF_A_KIND]
    told = {area for each in confused for area in each.areas}
    weak = sorted(
        (a for a in areas if a not in told and areas[a]["f1"] < WEAK_F1), key=lambda a: areas[a]["f1"]
    )
    thin = [a for a in areas if a not in told and a not in weak and areas[a]["seconds"] < THIN_S]
    unseen = [room for room in rooms if room not in areas]
    listed = [
        (weak, "Often missed: {}.", "Survey each for two more minutes, on another day if you can."),
        (thin, "Too little data to judge: {}.", "Survey each for two more minutes."),
        (unseen, "Never surveyed, so not tested: {}.", "Survey each for two minutes."),
    ]
    others = [
        Advice(text.format(_listed(ids, names)), action, tuple(ids)) for ids, text, action in listed if ids
    ]
    return [*_unanswered(result), *confused, *others]


def _listed(ids: Sequence[int], names: Mapping[int, str]) -> str:
    return ", ".join(names[each] for each in ids[:6]) + f" and {len(ids) - 6} more" * (len(ids) > 6)


def _unanswered(result: Result) -> Iterator[Advice]:
    if (missing := 1 - result["scores"]["coverage"]) > 0.05:
        yield Advice(
            f"It gave no answer {missing:.0%} of the time.", "Place the remaining beacons on the plan."
        )


def _confusions(result: Result, areas: Mapping[int, Result], names: Mapping[int, str]) -> Iterator[Advice]:
    shares = Counter(
        {
            (true, said): seconds / areas[true]["seconds"]
            for true, said, seconds in result["confusion"]
            if true != said and true in areas and said in areas and seconds >= 10
        }
    )
    told = set()
    for (true, said), share in shares.most_common():
        if share >= CONFUSED_SHARE and (said, true) not in told:
            told.add((true, said))
            poorer = min(true, said, key=lambda area: areas[area]["seconds"])
            action = f"Survey {names[poorer]} for two more minutes."
            if areas[poorer]["seconds"] >= WELL_SURVEYED_S:
                action = f"Both are well surveyed, so add a beacon or gateway inside {names[true]}."
            here, there = names[true], names[said]
            finding = f"{here} and {there} are confused: {share:.0%} of the time in {here} is put in {there}."
            yield Advice(finding, action, (true, said))


def _far_off(result: Result, areas: Mapping[int, Result], names: Mapping[int, str]) -> Iterator[Advice]:
    usual_m = result["scores"].get("mean_m", 0)
    poor = [a for a in areas.values() if a["seconds"] >= 10 and (a["mean_m"] or 0) > 1.3 * usual_m]
    for area in sorted(poor, key=lambda area: -area["mean_m"])[:MOST_OF_A_KIND]:
        yield Advice(
            f"In {names[area['area']]} the error is {area['mean_m']:.1f} m, against {usual_m:.1f} m overall.",
            "Survey a few more points there, or add a beacon or gateway.",
            (area["area"],),
        )
    worst = max(result["marks"], key=lambda mark: mark["error_m"], default=None)
    if worst and worst["error_m"] > 2 * usual_m:
        yield Advice(
            f"The worst spot, the darkest on the plan, is off by {worst['error_m']:.1f} m.",
            "Check that it was labelled in the right place, and survey the darkest spots again.",
        )
