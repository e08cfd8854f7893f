from dataclasses import replace
from math import log

import numpy as np
import pytest
import shapely
from imblearn.utils.estimator_checks import estimator_checks_generator
from shapely.affinity import rotate

from localization.engine.catalogue import Recipe
from localization.engine.contract import Unsuitable
from localization.engine.evaluation.relabelling import rooms_of
from localization.engine.methods.forest import Forest
from localization.engine.records import NONE
from localization.engine.registry import SAMPLERS
from localization.engine.samplers.choices import oversample
from localization.engine.samplers.matching import deviation_gap, divergence
from localization.engine.samplers.slots import room_slots
from localization.engine.samplers.spri import Spri
from localization.engine.windowed.examples import examples_of
from tests.support.sites import NOON_MS
from tests.support.surveys import HALL, nursing_floor, rooms_survey, surveyed


def test_slots_from_the_plan_are_the_papers_examples():
    slots = room_slots(nursing_floor())
    assert slots[521].anchors == (8, 20, 21, 10, 22, 11)
    assert slots[515].anchors == (NONE, 13, 15, 1, 16, 2)
    assert slots[510].anchors == (22, 11, 10, 21, 8, 20)
    assert len({room.family for room in slots.values()}) == 1


def test_slots_survive_a_plan_drawn_at_an_angle():
    plan = nursing_floor()
    areas = [
        replace(a, geometry=rotate(shapely.geometry.shape(a.geometry), 35, (0, 0)).__geo_interface__)
        for a in plan.areas
    ]
    points = [rotate(shapely.Point(spot.x_m, spot.y_m), 35, (0, 0)) for spot in plan.anchors]
    anchors = [
        replace(spot, x_m=point.x, y_m=point.y) for spot, point in zip(plan.anchors, points, strict=True)
    ]
    assert room_slots(replace(plan, areas=tuple(areas), anchors=tuple(anchors))) == room_slots(plan)


def test_corrected_slots_win_but_not_with_an_anchor_that_is_gone():
    plan = nursing_floor()
    first = replace(plan.areas[0], slots=(1, 2, 3, 999, NONE, 5))
    assert room_slots(replace(plan, areas=(first, *plan.areas[1:])))[first.id].anchors == (
        1,
        2,
        3,
        NONE,
        NONE,
        5,
    )


def test_measures_on_cases_worked_by_hand():
    minority, donor = np.array([[0.0, 2], [4, 2]]), np.array([[0.0, 1], [0, 3]])
    # The deviations are (2, 0) and (0, 1).
    assert deviation_gap(minority, donor) == 3
    # First slot: the counts (1, 1) and (2, 0), plus a half each, give (1/2, 1/2) and (5/6, 1/6).
    # The second slot's histograms agree.
    assert divergence(minority, donor) == pytest.approx(0.5 * log(3 / 5) + 0.5 * log(3))
    assert divergence(donor, minority) == pytest.approx(5 / 6 * log(5 / 3) + 1 / 6 * log(1 / 3))


def three_donors():
    """Every room has six columns of its own, and only its own slot is heard."""
    own = {
        "short": [10, 20],
        "shifted": [40, 40, 50, 50],
        "steadier": [12, 12, 18, 18],
        "corner": [10, 10, 20, 20],
    }
    slots = {room: list(range(6 * index, 6 * index + 6)) for index, room in enumerate(own)}
    slots["corner"][0] = None
    rows = np.vstack([np.outer(levels, np.eye(24)[slots[room][2]]) for room, levels in own.items()])
    return slots, rows, np.array([room for room, levels in own.items() for _ in levels])


@pytest.mark.parametrize(
    ("matching", "measure", "best"),
    [
        ("full", "std", {"shifted"}),
        ("full", "kl", {"steadier"}),
        ("partial", "std", {"shifted", "corner"}),
        ("partial", "kl", {"steadier", "corner"}),
    ],
)
def test_matching_picks_the_donor_that_its_measure_prefers(matching, measure, best):
    slots, rows, rooms = three_donors()
    sampler = Spri(slots=slots, matching=matching, measure=measure)
    sampler.fit_resample(rows, rooms)
    distances = sampler.donors_["short"]
    assert set(list(distances)[: len(best)]) == {room for room, gap in distances.items() if gap == 0} == best


def test_rooms_of_another_layout_lend_nothing():
    slots, rows, rooms = three_donors()
    _, labels = Spri(slots=slots, families={"short": 1}).fit_resample(rows, rooms)
    assert labels.tolist() == rooms.tolist()


def test_the_donors_slots_move_onto_the_rooms_and_all_else_is_unheard():
    # Two statistics for each of seven anchors, and a clock column.
    donor = [1, 2, 3, 4, 5, 6, 7, 11, 12, 13, 14, 15, 16, 17, 99]
    slots = {0: [0, 1, 2, 3, 4, 5], 1: [None, 2, 3, 4, 5, 6]}
    rows, labels = Spri(slots=slots, n_anchors=7, n_blocks=2).fit_resample(
        np.array([donor, donor, [0] * 15]), [0, 0, 1]
    )
    assert rows[3:].tolist() == [[0, 0, 2, 3, 4, 5, 6, 0, 0, 12, 13, 14, 15, 16, 99]]
    assert list(labels) == [0, 0, 1, 1]


def test_spri_keeps_imbalanced_learns_contract():
    checks = [(each, check) for each, check in estimator_checks_generator(Spri()) if not _needs_pandas(check)]
    assert len(checks) > 8
    for sampler, check in checks:
        check(sampler)


def _needs_pandas(check):
    return any(word in check.func.__name__ for word in ("pandas", "dataframe"))


def uneven_survey():
    stays = [(516, 7, 12), (521, 23.8, 80), (522, 26.6, 80)]
    return surveyed(
        nursing_floor(), [(NOON_MS + room * 200_000, s, (x_m, 3), room) for room, x_m, s in stays]
    )


@pytest.mark.parametrize("sampler", list(SAMPLERS)[1:])
def test_every_sampler_tops_the_short_room_up_to_the_same_size(sampler):
    data, settings = uneven_survey(), Forest.settings_for(Recipe("forest", sampler, {"window_s": 4}).options)
    examples = examples_of(data, settings)
    rows, classes = oversample(examples, data.layout, settings)
    assert np.bincount(classes).tolist() == pytest.approx([80, 80, 80], abs=3)
    assert (rows[: len(examples.rows)] == examples.rows).all()


def test_the_study_names_the_short_room_and_its_donors():
    short, *others = rooms_of(uneven_survey(), {})
    assert (short["area"], short["examples"], short["added"]) == (516, 12, 68)
    assert {donor["area"] for donor in short["donors"]} == {521, 522}
    assert not any(room["short"] for room in others)


def test_spri_says_what_a_plan_without_like_rooms_lacks():
    with pytest.raises(Unsuitable, match="two or more rooms of one size"):
        Recipe("forest", "spri").train(replace(rooms_survey(), layout=replace(HALL, anchors=())))
