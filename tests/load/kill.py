"""Deliveries, repeated and out of order, while processes are killed and stalled, caches rot and the forges fail.

The sweep is off until every acknowledged delivery has been checked, since it would hide a job that the queue lost.
"""

import argparse
import heapq
import itertools
import os
import random
import signal
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.bench import Bench
from tests.load.rig import BACK_ENDS, machine, rig
from tests.load.stories import FILES, ROOTS, Event, Project, Story
from tests.server.harness import damage, eventually, free_port
from tests.standins import Faults

RECEIVERS, WORKERS = 2, 3
COMMITS_PER_PULL = 3
# For each pull request.
OTHER_ACTIONS = {"merge": 0.2, "retarget": 0.2, "accept": 0.3, "withdraw": 0.2}
# For each kill.
OTHER_FAULTS = {"stall": 0.2, "damage": 0.3}
FAULT_RATE = 0.1
MAX_ANSWER_SECONDS = 5
SETTINGS = {"lease_seconds": 5, "retry_seconds": 0.2, "watch_seconds": 15}
STALL_SECONDS = 3 * SETTINGS["lease_seconds"]


class Fleet:
    def __init__(self, bench):
        self.bench, self.ports = bench, [free_port() for _ in range(RECEIVERS)]
        self.commands = [("serve", "--no-worker", "--port", port) for port in self.ports] + [("worker",)] * WORKERS
        self.running = [bench.start(*command, **SETTINGS) for command in self.commands]
        self.all = [process.started() for process in self.running]
        self.done, self.stalled = Counter(), None

    def kill(self, chance):
        """Waits for the victim to be up, since only then does it hold anything. One receiver always stays."""
        index = chance.choice([index for index, each in enumerate(self.running) if each is not self.stalled])
        for other in range(RECEIVERS) if index < RECEIVERS else [index]:
            self.running[other].started()
        assert self.running[index].popen.poll() is None, self.running[index].log
        self.running[index].kill(children=chance.random() < 0.5)
        self.done[f"{self.commands[index][0]} killed"] += 1
        self.running[index] = self.bench.start(*self.commands[index], **SETTINGS)
        self.all.append(self.running[index])

    def stall(self, chance):
        """One worker at a time, for long enough that it loses its jobs."""

        def wake():
            os.kill(self.stalled.popen.pid, signal.SIGCONT)
            self.stalled = None

        eventually(lambda: self.stalled is None)
        self.stalled = chance.choice(self.running[RECEIVERS:]).started()
        os.kill(self.stalled.popen.pid, signal.SIGSTOP)
        self.done["stalled"] += 1
        threading.Timer(STALL_SECONDS, wake).start()

    def damage(self, chance):
        self.done["files damaged"] += damage(self.bench.directory / "cache", random.Random(chance.random()), files=3)

    def deliver(self, event, first):
        """As through a load balancer, which knows who is up. Returns the time to the answer, or None if it is lost."""
        for index in (first, 1 - first):
            if self.running[index].events("started"):
                start = time.monotonic()
                try:
                    answer = event.delivery.send(f"http://127.0.0.1:{self.ports[index]}")
                except requests.RequestException:
                    waited = time.monotonic() - start
                    # Only a receiver that is killed may give no answer, and then the connection ends at once.
                    return waited if waited > MAX_ANSWER_SECONDS else None
                # On SQLite, a worker that is stalled in a write holds the whole database.
                assert answer.status_code in (202, 503), answer.text
                event.acknowledged |= answer.status_code == 202
                self.done["answered 503"] += answer.status_code == 503
                return time.monotonic() - start
        return None

    def count(self, event):
        return sum(len(process.events(event)) for process in self.all)


def timeline(stories, options, chance):
    """(time, what, story), in order."""

    def spread(what, count, start=0.0):
        return [((start + (0.9 - start) * (index + 0.5) / count) * seconds, what, None) for index in range(count)]

    seconds = options.seconds
    events = [(chance.uniform(0, 0.9 * seconds), "push", story) for story in stories for _ in range(COMMITS_PER_PULL)]
    for what, share in OTHER_ACTIONS.items():
        events += spread(what, round(share * len(stories)), start=0.4 if what == "withdraw" else 0.2)
    for what, share in {"kill": 1, **OTHER_FAULTS}.items():
        events += spread(what, max(1, round(share * options.kills)))
    return sorted(events, key=lambda event: event[0])


def actor(what, stories, chance):
    if what == "merge":
        return chance.choice(stories).project
    opened = [story for story in stories if story.pull]
    able = {"accept": lambda story: story.acceptable and not story.commands, "withdraw": lambda story: story.commands}
    candidates = list(filter(able.get(what), opened))
    return chance.choice(candidates) if candidates else None


def play(fleet, stories, options, chance):
    """On a slow machine the whole timeline stretches, so that the kills still fall among the deliveries."""
    order = itertools.count()
    waiting = [(moment, next(order), what, who) for moment, what, who in timeline(stories, options, chance)]
    actions = sum(what in ("push", *OTHER_ACTIONS) for _, _, what, _ in waiting)
    unsent, events, answers, now = options.deliveries, [], [], 0
    with ThreadPoolExecutor(16) as senders:
        while waiting:
            moment, _, what, who = heapq.heappop(waiting)
            time.sleep(moment - now)
            now = moment
            if what == "deliver":
                answers.append(senders.submit(fleet.deliver, who, chance.randrange(RECEIVERS)))
            elif what in ("kill", *OTHER_FAULTS):
                getattr(fleet, what)(chance)
            else:
                who = who or actor(what, stories, chance)
                if delivery := who and getattr(who, what)(chance):
                    events.append(Event(delivery))
                    who.events.append(events[-1])
                    # Each is delivered at least once, and late.
                    copies = max(1, min(unsent - actions + 1, chance.randint(1, 2 * unsent // actions)))
                    for _ in range(copies):
                        late = now + chance.uniform(0.001, 0.1 * options.seconds)
                        heapq.heappush(waiting, (late, next(order), "deliver", events[-1]))
                    unsent -= copies
                actions -= 1
        answers += [senders.submit(fleet.deliver, event, 0) for event in chance.choices(events, k=max(0, unsent))]
    return [answer.result() for answer in answers]


def settle(bench, fleet, timeout):
    """Waits until the queue has been idle for longer than it takes to notice a deleted acceptance."""
    busy = time.monotonic()

    def idle():
        nonlocal busy
        time.sleep(1)
        if fleet.stalled or bench.unfinished_jobs():
            busy = time.monotonic()
        return time.monotonic() > busy + 2 * SETTINGS["watch_seconds"]

    eventually(idle, timeout, lambda: fleet.running[-1].log[-3000:])


def wrong(bench, stories):
    """The forges answer without faults meanwhile."""
    faults = [forge.faults for forge in bench.forges]
    kinds = {"github": "github-app", "gitlab": "gitlab"}
    for forge in bench.forges:
        forge.faults = Faults()
    fresh = {forge: Bench(forge, kinds[forge.name], bench.directory / "fresh") for forge in bench.forges}
    found = [fault for story in stories for fault in story.faults(fresh[story.forge])]
    for forge, before in zip(bench.forges, faults, strict=True):
        forge.faults = before
    return found


def run(back_end, options):
    print(f"{back_end}: {machine()}", flush=True)
    chance = random.Random(options.seed)
    with rig(back_end) as bench:
        repos = bench.repositories(options.pulls, FILES)
        projects = {repo: Project(repo) for repo in dict.fromkeys(repos)}
        stories = [Story(projects[repo], chance.choice(ROOTS)) for repo in repos]
        fleet, start = Fleet(bench), time.monotonic()
        for forge in bench.forges:
            forge.faults = Faults(FAULT_RATE, options.seed)

        answers = play(fleet, stories, options, chance)
        settle(bench, fleet, options.timeout)
        told = [story for story in stories if story.told]
        faults = [f"before the sweep: {fault}" for fault in wrong(bench, told)]

        # What the bot never hears of, as if it had been down.
        for what in ("push", "merge", "retarget", "accept", "withdraw"):
            for _ in range(max(1, len(stories) // 40)):
                if who := actor(what, stories, chance):
                    getattr(who, what)(chance)
        fleet.all.append(bench.start("worker", sweep_seconds=86400, **SETTINGS).started())
        settle(bench, fleet, options.timeout)
        faults += wrong(bench, stories)

        crashes = [line["exception"] for process in fleet.all for line in process.events("the job crashed")]
        faults += [f"a job crashed: {crash}" for crash in crashes]
        times = sorted(seconds for seconds in answers if seconds is not None)
        faults += [f"a delivery waited {seconds:.1f} s" for seconds in times if seconds > MAX_ANSWER_SECONDS]
        given = Counter(kind for forge in bench.forges for kind in forge.faults.given)
        done = sum((story.done for story in stories), Counter())
        done["merges"] = sum(pull.merged for repo in projects for pull in repo.pulls.values())
        print(f"  deliveries: {len(answers)} over {len(stories)} pull requests; lost: {len(answers) - len(times)}")
        print(f"  answers: median {1000 * statistics.median(times):.0f} ms, slowest {1000 * times[-1]:.0f} ms")
        print(f"  people: {dict(done)}\n  processes: {dict(fleet.done)}")
        taken = fleet.count("left a job that another worker has taken over")
        print(f"  jobs recovered: {fleet.count('recovered a lost job')}; left by a worker that woke: {taken}")
        print(f"  faults: {dict(given)}; retries: {fleet.count('will retry')}; reviews: {fleet.count('reviewed')}")
        print(f"  checked: {len(told)} before the sweep, {len(stories)} after it; wrong: {len(faults)}")
        print(f"  {time.monotonic() - start:.0f} s; {machine()}", *faults[:20], sep="\n  ", flush=True)
        if faults and options.logs:
            options.logs.write("".join(process.log for process in fleet.all))
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--queue", choices=BACK_ENDS, help="only this back end")
    parser.add_argument("--pulls", type=int, default=200, help="pull requests")
    parser.add_argument("--deliveries", type=int, default=3000, help="at least 4 for each of them")
    parser.add_argument("--kills", type=int, default=100, help="processes to kill")
    parser.add_argument("--seconds", type=float, default=400, help="over which deliveries and kills are spread")
    parser.add_argument("--timeout", type=float, default=1800, help="for the queue to empty afterwards")
    parser.add_argument("--seed", type=int, default=1, help="of the pushes, the faults and the kills")
    parser.add_argument("--logs", type=argparse.FileType("w"), help="a file for the processes' logs, if the run fails")
    options = parser.parse_args()
    passed = [run(back_end, options) for back_end in ([options.queue] if options.queue else BACK_ENDS)]
    raise SystemExit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
