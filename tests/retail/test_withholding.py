"""An analyst cannot single out a person."""

import pytest
import time_machine

from tests.support.days import at
from tests.support.shop import MONDAY, TUESDAY, column, crowd, happen, report, trip

USUAL = ("Entrance", 20), ("Bakery", 100), ("Tills", 40)
OPEN_TO_ANALYSTS = ("heatmap", "footfall", "flows", "sales", "offers")


def test_a_crowd_is_shown_and_four_people_are_withheld(shop, analyst, manager):
    happen(
        shop,
        crowd(shop, "a", 5, f"{MONDAY} 10:00", *USUAL),
        crowd(shop, "b", 4, f"{MONDAY} 10:00", ("Toys", 60)),
    )
    seen = column(report(analyst, "footfall"), "areas", "footfall")
    assert (seen["Bakery"], seen["Toys"], seen["Garden"]) == (5, "withheld", "withheld")
    assert column(report(manager, "footfall"), "areas", "footfall")["Toys"] == 4
    assert {row["x_m"] for row in report(analyst, "heatmap")["tables"]["squares"]["rows"]} == {5, 15, 35}
    assert (
        b"Toys,Ground,withheld"
        in analyst.get(f"/f/shop/reports/footfall?from={MONDAY}&format=csv").getvalue()
    )


def test_one_person_who_comes_often_is_no_crowd(shop, analyst):
    happen(shop, *(trip(shop, "a", f"{MONDAY} {hour:02}:00", *USUAL) for hour in range(5, 12)))
    assert report(analyst, "footfall")["figures"]["trips"] == "withheld"


@pytest.mark.parametrize("name", OPEN_TO_ANALYSTS)
def test_a_lone_visitor_changes_nothing_that_an_analyst_can_ask_for(shop, analyst, name):
    staff = trip(shop, "assistant", f"{TUESDAY} 15:00", ("Tills", 60), kind="staff")
    happen(shop, staff, crowd(shop, "a", 6, f"{MONDAY} 10:00", *USUAL))
    questions = [{}, {"weekday": "tuesday"}, {"from_hour": 15, "to_hour": 16}, {"compare_from": MONDAY}]
    before = [report(analyst, name, MONDAY, TUESDAY, **it) for it in questions]
    happen(shop, trip(shop, "a0", f"{TUESDAY} 15:00", *USUAL, ("Garden", 300)))
    assert [report(analyst, name, MONDAY, TUESDAY, **it) for it in questions] == before


def test_an_analysts_hours_widen_to_a_part_of_the_day(shop, analyst, manager):
    happen(
        shop, crowd(shop, "a", 5, f"{MONDAY} 09:00", *USUAL), trip(shop, "late", f"{MONDAY} 10:00", *USUAL)
    )
    assert [report(analyst, "footfall", to_hour=hour)["figures"]["trips"] for hour in (10, 11)] == [6, 6]
    assert [report(manager, "footfall", to_hour=hour)["figures"]["trips"] for hour in (10, 11)] == [5, 6]
    assert list(column(report(analyst, "footfall"), "hours", "trips")) == [
        "00:00–12:00",
        "12:00–17:00",
        "17:00–24:00",
    ]


def test_an_analyst_cannot_watch_today_grow(shop, client_as):
    with time_machine.travel(at(f"{MONDAY} 13:30")):
        analyst = client_as("analyst", of=shop)
        happen(shop, *(crowd(shop, f"{hour}-", 5, f"{MONDAY} {hour}:00", *USUAL) for hour in (10, 13)))
        assert report(analyst, "heatmap")["figures"]["trips"] == 5


def test_an_analyst_sees_no_single_trips_and_changes_nothing(shop, analyst):
    for path in ("reports/trips", "reports/offers/new", "reports/sales/categories", "opening-hours"):
        assert analyst.get(f"/f/shop/{path}").status_code == 403
    assert analyst.get("/api/v1/facilities/shop/reports/trips").status_code == 403
    assert analyst.post("/api/v1/facilities/shop/offers", {}, "application/json").status_code == 403
