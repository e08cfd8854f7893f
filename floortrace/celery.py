"""The Celery app: on Redis where there is one, and otherwise on a SQLite file in the home."""

import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings

app = Celery("floortrace", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or f"sqla+sqlite:///{settings.BROKER_FILE}",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)

if settings.REDIS_URL:
    app.conf.task_default_queue = settings.REDIS_PREFIX
    app.conf.broker_transport_options = {"socket_connect_timeout": 2, "max_retries": 1}
else:
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = 0.5  # as a transport option it would reach SQLAlchemy, and crash it


@app.task(name="run_job")
def run_job(job_id: int) -> None:
    from jobs.running import run_in_child

    run_in_child(job_id)


def prune_broker() -> None:
    """The embedded broker keeps the messages that it has delivered."""
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
