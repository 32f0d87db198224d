"""The real receiver and the real tasks, run to their end in one thread with no waits."""

from bot.forges.targets import PullTarget, SweepTarget
from bot.server.jobs import Job
from bot.server.queue import stored_job
from bot.server.receiver import receiver_app
from bot.server.tasks import Tasks


def job_for(pull, **fields):
    return Job(forge=pull.forge.name, target=PullTarget(repository=pull.repo.name, number=pull.number), **fields)


class InlineServer:
    def __init__(self, queue, settings):
        self.queue, self.settings, self.tasks = queue, settings, Tasks(settings, queue.records, queue.put)
        self._http = receiver_app(queue, settings).test_client()
        # The jobs that keep watch, which would otherwise never end.
        self._watches = []

    def run(self, *jobs):
        """Does the jobs and all that follows from them. Returns the jobs that were done."""
        waiting, done = list(jobs), []
        while waiting:
            done.append(waiting.pop())
            waiting = [job for job in waiting if job.key != done[-1].key]
            for following, delay in self.tasks.perform(done[-1], lambda: True):
                (self._watches if delay == self.settings.watch_seconds else waiting).append(following)
        return done

    def deliver(self, delivery):
        if delivery:
            assert self._http.post(delivery.path, data=delivery.body, headers=delivery.headers).status_code < 300
        rows = self.queue.client.list_workflows()
        self.queue.client.delete_workflows([row.workflow_id for row in rows])
        return self.run(*map(stored_job, rows))

    def sweep(self, forge, unheard=False):
        return self.run(Job(forge=forge.name, target=SweepTarget(unheard=unheard)))

    def wait_a_minute(self):
        watches, self._watches = self._watches, []
        return self.run(*watches)

    @staticmethod
    def reviews(jobs):
        return sorted({job.target.number for job in jobs if isinstance(job.target, PullTarget)})
