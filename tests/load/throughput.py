"""Reviews a second with one worker and with four, at 100 ms a forge call; CPU time a review; memory and disk."""

import argparse
import contextlib
import itertools
import time

import psutil
import psycopg

from bot.sources.cache import disk_usage
from tests.load.rig import BACK_ENDS, machine, rig
from tests.server.changes import CLEAN, ERROR, WARNING
from tests.server.harness import eventually

LATENCY = 0.1
MIN_SPEED_UP = 2
# From the first measured round to the last.
MAX_MEMORY_GROWTH = 1.1


def family(processes):
    parents = [psutil.Process(process.popen.pid) for process in processes]
    return [member for parent in parents for member in (parent, *parent.children(recursive=True))]


def cpu_seconds(processes):
    """With the children that have ended: the analyses and git."""
    return sum(sum(member.cpu_times()[:4]) for member in family(processes))


def queue_bytes(bench):
    if bench.queue.url.startswith("sqlite"):
        return disk_usage(bench.directory / "data")
    with contextlib.closing(psycopg.connect(bench.queue.url)) as connection:
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]


def measure(back_end, workers, pulls, rounds):
    """Each round pushes to every pull request and changes its findings. The first warms up and is not counted."""
    with rig(back_end) as bench:
        receiver = bench.start("serve", "--no-worker", "--port", 0)
        crew = [bench.start("worker", concurrency=1) for _ in range(workers)]
        url, processes = receiver.url, [receiver, *(worker.started() for worker in crew)]
        opened = [repo.open_pull({"README.md": str(index)}) for index, repo in enumerate(bench.repositories(pulls))]
        for forge in bench.forges:
            forge.latency = LATENCY
        seconds, cpu, memory, queue, cache = [], [], [], [], []
        for number, change in zip(range(rounds + 1), itertools.cycle((ERROR, WARNING, CLEAN))):
            for pull in opened:
                pull.push(change.files)
            deliveries = [pull.forge.pull_event(pull, "pushed") for pull in opened]
            start, cpu_before = time.monotonic(), cpu_seconds(processes)
            for delivery in deliveries:
                delivery.send(url).raise_for_status()
            for pull in opened:
                eventually(lambda pull=pull: pull.status and pull.status.state != "pending", 10 * pulls)
                assert pull.status.state == change.state, pull.status
            elapsed = time.monotonic() - start
            eventually(lambda: not bench.unfinished_jobs())
            if number:
                seconds.append(elapsed)
                cpu.append(cpu_seconds(processes) - cpu_before)
                memory.append(sum(member.memory_info().rss for member in family(crew)) / workers)
                queue.append(queue_bytes(bench))
                cache.append(disk_usage(bench.directory / "cache"))
    rate, cost = pulls * rounds / sum(seconds), sum(cpu) / (pulls * rounds)
    print(f"  {workers} worker(s): {rate:.2f} reviews/s, {1000 * cost:.0f} ms of CPU each; {machine()}")
    for name, sizes in (("memory of a worker", memory), ("queue", queue), ("cache", cache)):
        print(f"    {name} by round, MiB:", *(f"{size / 2**20:.1f}" for size in sizes), flush=True)
    return rate, memory[-1] / memory[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--queue", choices=BACK_ENDS, help="only this back end")
    parser.add_argument("--pulls", type=int, default=10, help="pull requests for each worker")
    parser.add_argument("--rounds", type=int, default=6, help="pushes to each")
    options = parser.parse_args()
    passed = True
    for back_end in [options.queue] if options.queue else BACK_ENDS:
        print(f"{back_end}: {machine()}", flush=True)
        (one, growth), (four, growth_of_four) = (
            measure(back_end, n, n * options.pulls, options.rounds) for n in (1, 4)
        )
        print(f"  four workers do {four / one:.1f} times the reviews of one", flush=True)
        passed &= four / one >= MIN_SPEED_UP and max(growth, growth_of_four) <= MAX_MEMORY_GROWTH
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
