"""One second of a facility's live tracking, and all that follows from it."""

from django.db import connection, transaction

from analytics.alerts.watching import RuleWatch
from beacons.mqtt.link import BrokerLink
from facilities.models.facility import Facility
from floortrace.privacy.withholding import screen_live
from jobs import leases
from localization.live import LiveSession
from localization.training import active_model

IDLE_SAVE_S = 4  # with nobody present; well inside the lease's term


class LeaseLost(Exception):
    """Another tracker has taken the facility over."""


def lease_name(facility: Facility) -> str:
    return f"track {facility.pk}"


class FacilityTracker:
    def __init__(self, facility: Facility, holder: str) -> None:
        self.facility, self._holder = facility, holder
        self.session: LiveSession | None = None
        self.broker = BrokerLink(facility)
        self._rules = RuleWatch(facility)
        self._unrecorded: frozenset[int] = frozenset()
        self._saved_s = 0
        self._was_empty = False

    def tick(self, time_s: int) -> None:
        """Nothing is written unless the lease is still ours, so a paused tracker that wakes does no harm."""
        self._step(time_s)
        empty = self.session is None or not len(self.session.latest)
        if empty and self._was_empty and abs(time_s - self._saved_s) < IDLE_SAVE_S:
            return
        self.facility.refresh_from_db()
        verdict = self._rules.assess(time_s, self.session.latest if self.session else None, self._unrecorded)
        with transaction.atomic():
            self._hold_lease()
            verdict.save()
            if self.session:
                self.session.save()
        self._saved_s, self._was_empty = time_s, empty

    def close(self) -> None:
        """The facility is no longer ours."""
        self.broker.close()

    def _step(self, time_s: int) -> None:
        trained, session = active_model(self.facility), self.session
        self.session = None  # a step that fails leaves the filter in doubt, so the next starts afresh
        if trained:
            if not (session and session.trained == trained and session.can_reach(time_s)):
                session = LiveSession(self.facility, trained)
            session.step(time_s)
            session.latest, self._unrecorded = screen_live(self.facility, session.latest)
            self.session = session

    def _hold_lease(self) -> None:
        if connection.vendor == "postgresql":  # or a tracker paused here would lock its successor out
            connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = '3s'")
        if not leases.renew(lease_name(self.facility), self._holder):
            raise LeaseLost
