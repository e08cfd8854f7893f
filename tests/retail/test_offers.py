import numpy as np
import pytest
import time_machine

from analytics.retail.offers import offers_for
from tests.support.days import at, stay
from tests.support.shop import MONDAY, TUESDAY, area, column, report

NOON_S = at(f"{MONDAY} 12:00")


@pytest.fixture
def seen(shop):
    """`seen("Toys", 30)`: the offers for a shopper who is found there 30 s after noon."""

    def locate(name, second, who="a", kind="visitor", confidence=0.9, remember=True, late_s=0):
        subject = shop.subjects.get_or_create(code=who, kind=kind)[0]
        position = stay(subject, area(shop, name), NOON_S + second, NOON_S + second + 1, confidence)
        with time_machine.travel(NOON_S + second + late_s):
            return [offer["title"] for offer in offers_for(shop, position, remember)]

    return locate


def offer(shop, **settings):
    return shop.offers.create(title="Kites", area=area(shop, "Toys"), **settings)


def test_an_offer_comes_once_a_stay_up_to_its_cap_and_is_counted(shop, seen, manager):
    offer(shop, cap=2, cap_hours=24)
    made = [bool(seen("Toys", second)) for second in (0, 5, 100, 200, 1000, 2000, 86_401)]
    assert made == [True, False, False, False, True, False, True]
    assert seen("Toys", 0, who="b") == ["Kites"]
    assert column(report(manager, "offers"), "offers", "made") == {"Kites": 3}


def test_lingering_survives_a_flicker_but_not_a_real_exit(shop, seen):
    offer(shop, linger_s=60)
    flickering = [("Toys", 0), ("Toys", 30), ("Bakery", 33), ("Toys", 36), ("Toys", 60)]
    leaving = [("Toys", 0), ("Bakery", 10), ("Toys", 50), ("Toys", 70), ("Toys", 110)]
    for who, path in enumerate((flickering, leaving)):
        assert np.flatnonzero([bool(seen(*step, who=who)) for step in path]).tolist() == [4]


def test_an_offer_can_need_another_area_earlier_on_the_same_trip(shop, seen):
    offer(shop, after_area=area(shop, "Bakery"))
    assert not seen("Toys", 0)
    seen("Bakery", 50), seen("Bakery", 50, who="b")
    assert seen("Toys", 300) == ["Kites"]
    assert not seen("Toys", 5000, who="b")


def test_a_guessable_id_learns_nothing_of_where_its_owner_has_been(shop, seen):
    offer(shop, after_area=area(shop, "Bakery"))
    seen("Bakery", 0)
    assert not seen("Toys", 60, remember=False)


def test_no_offer_goes_outside_its_dates_to_staff_on_a_doubt_or_for_old_readings(shop, seen):
    offer(shop, first_day=TUESDAY, last_day=TUESDAY)
    assert not seen("Toys", 0) and not seen("Toys", 2 * 86_400, who="b")
    assert not seen("Toys", 86_400, who="assistant", kind="staff")
    assert not seen("Toys", 86_400, confidence=0.3) and not seen("Toys", 86_400, late_s=600)
    assert seen("Toys", 86_400)


def test_offers_that_could_never_be_made_are_refused(shop, facility, manager):
    toys, url = area(shop, "Toys").pk, "/api/v1/facilities/shop/offers"
    elsewhere = facility.floors.get().areas.first().pk
    good = {"title": "Kites", "area": toys, "linger_s": 0, "cap": 1, "cap_hours": 1}
    for bad in (
        {"after_area": toys},
        {"first_day": TUESDAY, "last_day": MONDAY},
        {"area": elsewhere},
        {"cap": 0},
    ):
        assert manager.post(url, good | bad, "application/json").status_code == 400
        assert manager.post("/f/shop/reports/offers/new", good | bad).context["form"].errors
    assert not shop.offers.exists()
    assert manager.post(url, good, "application/json").status_code == 201
    assert manager.post("/f/shop/reports/offers/new", good).status_code == 302
