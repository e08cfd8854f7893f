"""Every paper's method keeps the engine's contract."""

import io
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from localization.engine.catalogue import Recipe, lacks
from localization.engine.contract import Unsuitable
from localization.engine.records import READING, Floor, Layout, Scan, Spot, TrainingData
from localization.engine.registry import DEFAULT_METHOD, METHODS
from tests.support.sites import NOON_MS
from tests.support.surveys import (
    DAY_MS,
    EAST,
    FLOOR,
    HALL,
    WEST,
    heard,
    in_order,
    points_survey,
    rooms_survey,
)

PAPERS = [name for name in METHODS if name != DEFAULT_METHOD]
LATER_MS = NOON_MS + 9 * DAY_MS
LATER_S = LATER_MS // 1000
NOTHING = np.empty(0, READING)


@cache
def trained(method):
    recipe = Recipe("forest", settings={"filter": True}) if method == "filtered" else Recipe(method)
    return recipe.train(points_survey())


def two_subjects():
    return in_order(
        heard(HALL, 5, (1.5, 1.5), LATER_MS, 8),
        heard(HALL, 5, (1.5, 1.5), LATER_MS + 20_000, 5),
        heard(HALL, 9, (10.5, 4.5), LATER_MS + 2000, 10),
    )


def rows(positions):
    positions = positions[np.lexsort((positions["time_s"], positions["subject"]))]
    return np.array(positions.tolist())


@pytest.mark.parametrize("method", [*PAPERS, "filtered"])
def test_finds_each_subject_at_every_second_after_saving_without_pickle(method):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **trained(method).to_arrays())
    model = type(trained(method)).from_arrays(dict(np.load(io.BytesIO(file.getvalue()))))
    strange = np.array([(LATER_MS, 77, 999, -40)], READING)
    found = model.review(np.concatenate([two_subjects()[::-1], strange]))
    assert found[["subject", "area"]].tolist() == [(5, WEST)] * 25 + [(9, EAST)] * 10
    assert found["time_s"][:25].tolist() == list(range(LATER_S + 1, LATER_S + 26))
    assert found["silent_s"].max() == 12
    assert ((found["confidence"] > 0) & (found["confidence"] <= 1) & (found["radius_m"] > 0)).all()
    assert model.locate(heard(HALL, 9, (10.5, 4.5), LATER_MS, 3))["area"].tolist() == [EAST]
    assert len(model.locate(strange)) == len(model.review(NOTHING)) == 0


@pytest.mark.parametrize("method", [*PAPERS, "filtered"])
def test_live_positions_do_not_depend_on_how_the_readings_are_cut(method):
    readings, live = two_subjects(), trained(method).live()
    seconds = -(-readings["time_ms"] // 1000)
    cuts = [LATER_S + second for second in (0, 1, 2, 5, 15, 22, 23, 300)]
    parts = [live.advance(readings[(seconds > a) & (seconds <= b)], b) for a, b in pairwise(cuts)]
    whole = trained(method).live().advance(readings, cuts[-1])
    np.testing.assert_allclose(rows(np.concatenate(parts)), rows(whole), rtol=0, atol=1e-2)
    assert 115 < whole["silent_s"].max() <= 120


def test_live_uses_only_the_past_and_counts_a_late_reading():
    live = trained("knn").live()
    assert len(live.advance(heard(HALL, 5, (1.5, 1.5), LATER_MS + 50_000, 3), LATER_S + 20)) == 0
    late = live.advance(heard(HALL, 9, (10.5, 4.5), LATER_MS, 5), LATER_S + 21)
    assert late[["subject", "time_s", "area", "silent_s"]].tolist() == [(9, LATER_S + 21, EAST, 16)]
    assert 5 in live.advance(NOTHING, LATER_S + 51)["subject"]


@pytest.mark.parametrize("method", PAPERS)
def test_an_empty_facility_is_told_what_it_lacks(method):
    empty = TrainingData(Layout((Floor(FLOOR),)), NOTHING)
    with pytest.raises(Unsuitable, match="It needs") as refusal:
        Recipe(method).train(empty)
    assert str(refusal.value) == lacks(method, empty)


@pytest.mark.parametrize("method", ["forest", "landmarc", "svr-ranging"])
def test_labels_with_no_readings_are_refused(method):
    with pytest.raises(Unsuitable, match="readings"):
        Recipe(method).train(replace(points_survey(), readings=NOTHING))


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (Recipe("magic"), "no method"),
        (Recipe("forest", "magic"), "no sampler"),
        (Recipe("centroid", "smote"), "classifiers only"),
        (Recipe("tracker", "smote"), "no sampler or settings"),
        (Recipe("forest", settings={"window_s": float("nan")}), "whole number from 0 to 120"),
        (Recipe("forest", settings={"clock": 1}), "true or false"),
        (Recipe("anfis", settings={"shape": []}), "one of bell"),
        (Recipe("forest", settings={"preset": ["x"]}), "no preset"),
        (Recipe("forest", settings={"trees": 3}), "no setting"),
    ],
)
def test_an_impossible_choice_is_explained(recipe, message):
    with pytest.raises(Unsuitable, match=message):
        recipe.check()


def test_a_point_between_survey_points_is_their_weighted_mean():
    found = trained("logistic").review(heard(HALL, 5, (3, 1.5), LATER_MS, 10))
    assert 2 < found["x_m"].mean() < 4


@pytest.mark.parametrize("preset", ["nursing-paper", "retail-paper"])
def test_the_papers_presets_find_the_room(preset):
    model = Recipe("forest", settings={"preset": preset}).train(rooms_survey(days=4, seconds=90))
    assert set(model.review(heard(HALL, 5, (9, 3), LATER_MS, 50))["area"]) == {EAST}
    assert model.arrays["classifier.features"] == {"nursing-paper": 6 * 5 + 3, "retail-paper": 18}[preset]


def test_a_survey_table_of_the_nearest_few_serves_full_readings():
    scans = [Scan({10: -66, 11: -66 - n}, FLOOR, WEST) for n in range(5)]
    scans += [Scan({14: -66, 15: -66 - n}, FLOOR, EAST) for n in range(5)]
    model = Recipe("kstar").train(TrainingData(HALL, NOTHING, scans=tuple(scans)))
    assert model.locate(heard(HALL, 5, (10, 3), LATER_MS, 2))["area"].tolist() == [EAST]


@pytest.mark.parametrize("settings", [{}, {"preset": "lab-paper"}])
def test_a_moved_sample_changes_workstation_within_30_s(settings):
    model = Recipe("kalman-svm", settings=settings).train(rooms_survey(days=1))
    readings = in_order(
        heard(HALL, 5, (3, 3), LATER_MS - 600_000, 600, 4), heard(HALL, 5, (9, 3), LATER_MS, 90, 4)
    )
    found = model.live().advance(readings, LATER_S + 90)
    assert set(found["area"][20:600]) == {WEST}
    assert set(found["area"][630:]) == {EAST}


@pytest.mark.parametrize("method", ["landmarc", "anfis"])
def test_reference_tags_recalibrate_as_they_report(method):
    points = [(x_m, y_m) for x_m in (1.5, 4.5, 7.5, 10.5) for y_m in (1.5, 4.5)]
    layout = replace(HALL, reference_tags=tuple(Spot(50 + n, FLOOR, *xy) for n, xy in enumerate(points)))

    def tags(start_ms, seconds, loss_db):
        return [heard(HALL, 50 + n, xy, start_ms, seconds, 0.5, loss_db) for n, xy in enumerate(points)]

    model = Recipe(method).train(TrainingData(layout, in_order(*tags(NOON_MS, 20, 0))))
    screened = [12, 12, 0, 0, 0, 0]
    target = heard(HALL, 5, (1.5, 1.5), LATER_MS + 61_000, 10, 0.5, screened)

    def error_m(readings):
        found = model.live().advance(readings, LATER_S + 71)
        found = found[found["subject"] == 5]
        return np.hypot(found["x_m"] - 1.5, found["y_m"] - 1.5).mean()

    assert error_m(in_order(target, *tags(LATER_MS + 50_000, 8, screened))) < 0.6
    assert error_m(target) > 1.2


def test_two_anchor_keeps_its_last_estimate_when_the_circles_do_not_meet():
    aisle = Layout((Floor(FLOOR, 4, 3),), anchors=(Spot(1, FLOOR, 0.5, 0), Spot(2, FLOOR, 2.5, 0)))
    ranging = tuple((d, round(-55 - 22 * np.log10(d))) for d in np.arange(0.2, 3.1, 0.1)) * 5
    model = Recipe("two-anchor", settings={"window_s": 1}).train(
        TrainingData(aisle, NOTHING, ranging=ranging)
    )
    both_near = np.array([(LATER_MS + 1300, 5, 1, -45), (LATER_MS + 1300, 5, 2, -45)], READING)
    first, second = model.review(in_order(heard(aisle, 5, (1.5, 1.5), LATER_MS, 1, 0), both_near))
    assert (first["x_m"], first["y_m"]) == pytest.approx((1.5, 1.5), abs=0.25)
    assert (second["x_m"], second["y_m"]) == (first["x_m"], first["y_m"])
