"""Deliveries, repeated and out of order, while processes are killed and the forges fail.

The sweep is off until every acknowledged delivery has been checked, since it would hide a job that the queue lost.
"""

import argparse
import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import requests

from tests.load.rig import BACK_ENDS, machine, rig
from tests.server.changes import CLEAN, ERROR, WARNING
from tests.server.harness import eventually, free_port
from tests.standins import Faults

RECEIVERS, WORKERS = 2, 3
COMMITS_PER_PULL = 3
FAULT_RATE = 0.1
# Half of what the forges allow.
MAX_ANSWER_SECONDS = 5
SETTINGS = {"lease_seconds": 5, "retry_seconds": 0.2}
CHANGES = (CLEAN, WARNING, ERROR)


@dataclass
class Story:
    """One pull request."""

    repo: object
    pull: object = None
    change: object = None
    # Whether a delivery sent since the last push was acknowledged.
    told: bool = False

    def advance(self, chance):
        self.change = chance.choice([change for change in CHANGES if change is not self.change])
        self.told = False
        if self.pull:
            self.pull.push(self.change.files)
            return self.repo.forge.pull_event(self.pull, "pushed")
        self.pull = self.repo.open_pull(
            self.change.files, fork=self.repo.forge.name == "github" and chance.random() < 0.3
        )
        return self.repo.forge.pull_event(self.pull, "opened")

    def faults(self):
        pull, rule = self.pull, self.change.rule
        threads = Counter(
            other.rule for other in (WARNING, ERROR) for thread in pull.threads if other.rule in thread.body
        )
        # GitLab shows an error as a failure, so the state alone could be right by accident.
        gave_up = pull.status and pull.status.description.startswith("Could not review")
        checks = {
            f"status {pull.status and (pull.status.state, pull.status.description)}, not {self.change.state}": gave_up
            or not pull.status
            or pull.status.state != self.change.state,
            f"{len(pull.summaries)} summaries": len(pull.summaries) > 1,
            f"no summary names {rule}": rule and not any(rule in note.body for note in pull.summaries),
            f"threads {dict(threads)} among {len(pull.threads)}": max(threads.values(), default=0) > 1
            or threads.total() != len(pull.threads),
            f"no thread for {rule}": rule and not threads[rule],
        }
        return [f"{pull.forge.name} {self.repo.name}#{pull.number}: {text}" for text, wrong in checks.items() if wrong]


class Fleet:
    def __init__(self, bench):
        self.bench, self.ports = bench, [free_port() for _ in range(RECEIVERS)]
        self.commands = [("serve", "--no-worker", "--port", port) for port in self.ports] + [("worker",)] * WORKERS
        self.running = [bench.start(*command, **SETTINGS) for command in self.commands]
        self.all = [process.started() for process in self.running]
        self.kills = Counter()

    def kill_one(self, chance):
        """Waits for the victim to be up, since only then does it hold anything. One receiver always stays."""
        index = chance.randrange(len(self.running))
        for other in range(RECEIVERS) if index < RECEIVERS else [index]:
            self.running[other].started()
        assert self.running[index].popen.poll() is None, self.running[index].log
        self.running[index].kill(children=chance.random() < 0.5)
        self.kills[self.commands[index][0]] += 1
        self.running[index] = self.bench.start(*self.commands[index], **SETTINGS)
        self.all.append(self.running[index])

    def deliver(self, delivery, first):
        """As through a load balancer, which knows who is up. Returns the time to the answer, or None if it is lost."""
        for index in (first, 1 - first):
            if self.running[index].events("started"):
                start = time.monotonic()
                try:
                    answer = delivery.send(f"http://127.0.0.1:{self.ports[index]}")
                except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                    return None
                assert answer.status_code == 202, answer.text
                return time.monotonic() - start
        return None

    def count(self, event):
        return sum(len(process.events(event)) for process in self.all)


def timeline(stories, options, chance):
    """(time, what, story, commit number). Each push is delivered at least once, and late."""
    seconds = options.seconds
    pushes = [
        (moment, "push", story, number)
        for story in stories
        for number, moment in enumerate(sorted(chance.uniform(0, 0.9 * seconds) for _ in range(COMMITS_PER_PULL)))
    ]
    sent = pushes + chance.choices(pushes, k=options.deliveries - len(pushes))
    late = [(moment + chance.uniform(0.001, 0.1 * seconds), "deliver", *about) for moment, _, *about in sent]
    kills = [((index + 0.5) * seconds / options.kills, "kill", None, None) for index in range(options.kills)]
    return sorted(pushes + late + kills, key=lambda event: event[0])


def play(fleet, events, chance):
    """On a slow machine the whole timeline stretches, so that the kills still fall among the deliveries."""

    def send(story, head, delivery, first):
        seconds = fleet.deliver(delivery, first)
        with lock:
            story.told |= seconds is not None and story.pull.head == head
        return seconds

    lock, payloads, answers, now = threading.Lock(), {}, [], 0
    with ThreadPoolExecutor(16) as senders:
        for moment, what, story, number in events:
            time.sleep(moment - now)
            now = moment
            if what == "kill":
                fleet.kill_one(chance)
            elif what == "push":
                with lock:
                    payloads[id(story), number] = story.advance(chance)
            else:
                delivery = payloads[id(story), number]
                answers.append(senders.submit(send, story, story.pull.head, delivery, chance.randrange(RECEIVERS)))
    return [answer.result() for answer in answers]


def run(back_end, options):
    print(f"{back_end}: {machine()}", flush=True)
    chance = random.Random(options.seed)
    with rig(back_end) as bench:
        stories = [Story(repo) for repo in bench.repositories(options.pulls)]
        fleet, start = Fleet(bench), time.monotonic()
        for forge in bench.forges:
            forge.faults = Faults(FAULT_RATE, options.seed)

        def settle():
            eventually(
                lambda: time.sleep(1) or not bench.unfinished_jobs(),
                options.timeout,
                lambda: fleet.running[-1].log[-3000:],
            )

        answers = play(fleet, timeline(stories, options, chance), chance)
        settle()
        told = [story for story in stories if story.told]
        faults = [f"before the sweep: {fault}" for story in told for fault in story.faults()]

        # Pushes that the bot never hears of, as if it had been down.
        for story in stories[::19]:
            story.advance(chance)
        fleet.all.append(bench.start("worker", sweep_seconds=3600, **SETTINGS).started())
        settle()
        faults += [fault for story in stories for fault in story.faults()]

        times = sorted(seconds for seconds in answers if seconds is not None)
        faults += [f"an answer took {times[-1]:.1f} s"] * (times[-1] > MAX_ANSWER_SECONDS)
        faults += [
            f"a job crashed: {line['exception']}" for process in fleet.all for line in process.events("the job crashed")
        ]
        given = Counter(kind for forge in bench.forges for kind in forge.faults.given)
        print(f"  deliveries: {len(answers)} over {len(stories)} pull requests; lost: {len(answers) - len(times)}")
        print(f"  answers: median {1000 * statistics.median(times):.0f} ms, slowest {1000 * times[-1]:.0f} ms")
        print(f"  kills: {dict(fleet.kills)}; jobs recovered: {fleet.count('recovered a lost job')}")
        print(f"  faults: {dict(given)}; retries: {fleet.count('will retry')}; reviews: {fleet.count('reviewed')}")
        print(f"  checked: {len(told)} before the sweep, {len(stories)} after it; wrong: {len(faults)}")
        print(f"  {time.monotonic() - start:.0f} s; {machine()}", *faults[:20], sep="\n  ", flush=True)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--queue", choices=BACK_ENDS, help="only this back end")
    parser.add_argument("--pulls", type=int, default=200, help="pull requests")
    parser.add_argument("--deliveries", type=int, default=1000, help=f"at least {COMMITS_PER_PULL} for each of them")
    parser.add_argument("--kills", type=int, default=50, help="processes to kill")
    parser.add_argument("--seconds", type=float, default=200, help="over which deliveries and kills are spread")
    parser.add_argument("--timeout", type=float, default=900, help="for the queue to empty afterwards")
    parser.add_argument("--seed", type=int, default=1, help="of the pushes, the faults and the kills")
    options = parser.parse_args()
    passed = [run(back_end, options) for back_end in ([options.queue] if options.queue else BACK_ENDS)]
    raise SystemExit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
