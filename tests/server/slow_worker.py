"""A worker that takes jobs and never finishes one."""

import sys
import threading

from bot.server.database import database_url
from bot.server.queue import Queue
from bot.server.settings import Settings
from bot.server.worker import Worker


def perform(job, still_held):
    print("holding", job.key, file=sys.stderr, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    settings = Settings.load()
    Worker(Queue(database_url(settings)), settings, perform).start()
    threading.Event().wait()
