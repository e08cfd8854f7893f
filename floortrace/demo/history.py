"""Fills in the demo's past week, newest first. The readings go through the store and review as any would."""

import time
from datetime import date, timedelta

from django.db.models import Q

from beacons import store
from beacons.clock import from_ms, now_ms
from beacons.models.health import Outage
from beacons.models.uploads import Source
from facilities.errors import Refusal
from facilities.models.facility import Facility
from floortrace.demo.sites import HISTORY_DAYS, simulation, store_readings
from floortrace.demo.trade import record_trade
from floortrace.flows.review import bring_up_to_date
from floortrace.simulator.shop import Shop
from floortrace.simulator.simulation import Simulation
from jobs import leases, queue
from jobs.queue import Progress
from localization.training import active_model

OUTAGE_DAYS_AGO, OUTAGE_H = 3, (13.9, 15.1)
_MODEL_WITHIN_S = 600
_HEAD_START_S = 10  # for the live map


def start_history(facility: Facility, zone: str) -> None:
    queue.start(facility, fill_history, "Simulating the past week", zone=zone, until_s=now_ms() // 1000)


def fill_history(facility: Facility, progress: Progress, zone: str, until_s: int) -> None:
    """The facilities take turns, a day at a time, which leaves a core for the pages."""
    _wait_for_model(facility)
    sim = simulation(facility.type, zone)
    for days_ago in range(HISTORY_DAYS + 1):
        day = sim.day_of(until_s) - timedelta(days_ago)
        name = f"Simulated readings of {day}"
        if not facility.sources.filter(name=name, complete=True).exists():
            progress(days_ago / (HISTORY_DAYS + 1), f"Filling in {day:%A}")
            with leases.exclusively("demo history"):
                if days_ago == OUTAGE_DAYS_AGO:
                    _lose_network(facility, sim, day)
                _fill_day(facility, sim, day, until_s, name)
                bring_up_to_date(facility)
            time.sleep(1)  # or this job would take the next turn too


def _wait_for_model(facility: Facility) -> None:
    for _ in range(_MODEL_WITHIN_S):
        if active_model(facility):
            time.sleep(_HEAD_START_S)
            return
        time.sleep(1)
    raise Refusal("The history needs a trained model. Train one, and start the demo again.")


def _fill_day(facility: Facility, sim: Simulation, day: date, until_s: int, name: str) -> None:
    """A day that is not over gets another name, so that the next run does it again."""
    start_s, end_s = sim.clock(day), min(sim.clock(day, 24), until_s)
    source = Source.objects.create(facility=facility, name=name if end_s < until_s else f"{name} so far")
    moving = {subject.id for subject in sim.subjects(start_s, end_s) if subject.kind != "reference"}
    store_readings(source, sim, [(at, min(at + 3600, end_s), moving) for at in range(start_s, end_s, 3600)])
    if isinstance(sim, Shop):
        record_trade(source, sim, day, end_s)
    facility.sources.filter(name__startswith=name).exclude(pk=source.pk).delete()
    stopped = Q(
        cause=Outage.Cause.SERVER, start__gte=from_ms(1000 * start_s), start__lt=from_ms(1000 * end_s)
    )
    facility.outages.filter(stopped).update(filled=True)
    Source.objects.filter(pk=source.pk).update(complete=True)


def _lose_network(facility: Facility, sim: Simulation, day: date) -> None:
    """So that the reports show what a gap looks like."""
    start_s, end_s = (sim.clock(day, hour) for hour in OUTAGE_H)
    if store.segments(facility, 1000 * start_s, 1000 * end_s).exists():
        return
    for anchor in sim.building.anchors:
        sim.kill(anchor.id, start_s, end_s)
    span = {"start": from_ms(1000 * start_s), "end": from_ms(1000 * end_s)}
    facility.outages.get_or_create(cause=Outage.Cause.NETWORK, **span)
