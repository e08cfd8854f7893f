import numpy as np
from shapely import box
from shapely.geometry import mapping

from localization.engine.geometry import AreaIndex, extent
from localization.engine.records import NONE, Area, Floor, Label, Layout, Spot
from localization.engine.truth import rows_at, truth_of

HALL = Area(10, 1, "open", mapping(box(0, 0, 20, 10)))
ROOM = Area(11, 1, "room", mapping(box(0, 0, 5, 5)))
DESK = Area(12, 1, "obstacle", mapping(box(1, 1, 2, 2)))
LAYOUT = Layout((Floor(1), Floor(2)), (HALL, ROOM, DESK, Area(13, 1, "room")))


def test_a_point_belongs_to_the_smallest_area_that_is_no_obstacle():
    index = AreaIndex(LAYOUT.areas)
    points = [1, 1, 1, 2, 1], [1.5, 10, 30, 1.5, np.nan], [1.5, 5, 5, 1.5, 1]
    assert index.at(*points).tolist() == [11, 10, NONE, NONE, NONE]
    assert index.blocked(*points).tolist() == [True, False, False, False, False]


def test_a_plan_with_nothing_drawn_holds_no_point():
    assert AreaIndex(()).at(1, 2.0, 3.0).tolist() == [NONE]


def test_a_floor_without_a_size_reaches_as_far_as_what_is_on_it():
    assert extent(LAYOUT, 1) == (0, 0, 20, 10)
    assert extent(LAYOUT, 2) is None
    assert extent(Layout((Floor(1),), anchors=(Spot(1, 1, 5, 5), Spot(2, 1))), 1, [(9, 9)]) == (3, 3, 11, 11)
    assert extent(Layout((Floor(1, 8, 6),)), 1) == (0, 0, 8, 6)


def test_a_walk_runs_straight_between_waypoints_but_not_across_a_long_gap():
    labels = [Label(7, s * 1000, None, 1, x_m=x, y_m=3) for s, x in [(0, 2), (2, 10), (500, 4)]]
    truth = truth_of(labels, LAYOUT)
    expected = [(0, 2, 11, 0), (1, 6, 10, 0), (2, 10, 10, 0), (500, 4, 11, 2)]
    assert truth[["time_s", "x_m", "area", "group"]].tolist() == expected


def test_the_shorter_of_two_overlapping_labels_wins():
    truth = truth_of([Label(7, 0, 4000, 1, 10), Label(7, 1500, 3200, 1, 13)], LAYOUT)
    assert truth["area"].tolist() == [10, 10, 13, 13, 10]
    assert rows_at(truth, np.array([7, 7, 8, 6]), np.array([2, 9, 2, 2])).tolist() == [2, NONE, NONE, NONE]
