"""Trains models, and says which one is in force."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from beacons.clock import to_ms
from facilities.errors import Refusal
from facilities.models.facility import Facility
from jobs import queue
from jobs.models import Job
from jobs.queue import Progress
from localization.engine.contract import Options, Unsuitable, no_progress
from localization.engine.registry import DEFAULT_METHOD, model_class
from localization.model_files import model_file
from localization.models.trained import TrainedModel
from localization.training_data import training_data

QUIET_BEFORE_RETRAINING = timedelta(seconds=3)


def train(
    facility: Facility,
    method: str = DEFAULT_METHOD,
    options: Options | None = None,
    progress: Progress = no_progress,
) -> TrainedModel:
    """Train a model and keep it, without making it active."""
    options, began = options or Options(), timezone.now()
    progress(0, "Reading the survey")
    try:
        kind, data = model_class(method), training_data(facility)
        model = kind.train(data, options, progress)
    except Unsuitable as unsuitable:
        raise Refusal(str(unsuitable)) from unsuitable
    counts = {
        "readings": data.readings,
        "labels": data.labels,
        "scans": data.scans,
        "anchors": data.layout.anchors,
    }
    return TrainedModel.objects.create(
        facility=facility,
        method=method,
        sampler=options.sampler,
        settings=dict(options.settings),
        file=model_file(model),
        trained_on={name: len(rows) for name, rows in counts.items()},
        created_at=began,
        layout_from=facility.layout_from,
    )


def activate(trained: TrainedModel) -> None:
    """The live map follows within a second. Past positions stay until someone asks to redo them."""
    with transaction.atomic():
        facility = Facility.objects.select_for_update(no_key=True).get(pk=trained.facility_id)
        facility.trained_models.filter(active=True).update(active=False)
        trained.active, trained.activated_at = True, timezone.now()
        trained.save(update_fields=["active", "activated_at"])


def active_model(facility: Facility) -> TrainedModel | None:
    return facility.trained_models.filter(active=True).first()


def required_model(facility: Facility) -> TrainedModel:
    if trained := active_model(facility):
        return trained
    raise Refusal(
        f"{facility} has no trained model yet. Place its anchors or survey it, then train one.", 409
    )


def eras(facility: Facility) -> list[tuple[int, TrainedModel]]:
    """From which time in ms each model is in force, oldest first: each layout's last active one."""
    active = required_model(facility)

    def since_ms(trained: TrainedModel) -> int:
        return to_ms(trained.layout_from) if trained.layout_from else 0

    earlier = facility.trained_models.exclude(activated_at=None).order_by("activated_at")
    in_force = {since_ms(trained): trained for trained in earlier if since_ms(trained) < since_ms(active)}
    (_, first), *later = sorted((in_force | {since_ms(active): active}).items())
    return [(0, first), *later]


def training_job(
    facility: Facility,
    progress: Progress,
    method: str = DEFAULT_METHOD,
    sampler: str = "none",
    settings: dict[str, Any] | None = None,
) -> dict[str, int]:
    trained = train(facility, method, Options(sampler, settings or {}), progress)
    activate(trained)
    return {"model": trained.pk}


def start_training(facility: Facility, **arguments: Any) -> Job:
    return queue.start(facility, training_job, "Training the model", **arguments)


def retrain_if_changed(facility: Facility) -> None:
    """Once edits have paused, train again as the active model was trained."""
    changed_at = facility.changed_at
    if changed_at is None or timezone.now() - changed_at < QUIET_BEFORE_RETRAINING:
        return
    tried = queue.jobs_of(facility, training_job).filter(created_at__gte=changed_at)
    if not facility.trained_models.filter(created_at__gte=changed_at).exists() and not tried.exists():
        like = active_model(facility)
        start_training(
            facility,
            **{"method": like.method, "sampler": like.sampler, "settings": like.settings} if like else {},
        )
