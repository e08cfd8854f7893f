"""What the managers of the demo's facilities would have set up."""

from datetime import date, time

from facilities.models.facility import Facility
from facilities.models.plans import Area
from floortrace.simulator import shop


def furnish(facility: Facility, since: date) -> None:
    areas = {area.name: area for area in Area.objects.filter(floor__facility=facility)}
    if facility.type == Facility.Type.RETAIL:
        _furnish_shop(facility, areas)


def _furnish_shop(facility: Facility, areas: dict[str, Area]) -> None:
    for weekday in range(7):
        facility.opening_hours.create(weekday=weekday, opens=time(shop.OPENS_H), closes=time(shop.CLOSES_H))
    facility.offers.create(
        title="Fresh bread", message="Two loaves for the price of one.", area=areas["Bakery"]
    )
    facility.offers.create(
        title="Need a hand?",
        message="Ask an assistant, and get 10% off headphones today.",
        area=areas["Electronics"],
        linger_s=90,
        cap_hours=24 * 7,
    )
    facility.offers.create(
        title="Wine with the cheese",
        message="15% off any red.",
        area=areas["Drinks"],
        after_area=areas["Dairy"],
        linger_s=20,
    )
