"""Sends a file's lines to Kafka, as a process of its own so that it delays no timed query."""

import argparse
import itertools
import json
import time
from pathlib import Path

from confluent_kafka import Producer

TICK_SECONDS = 0.005
UNPACED_LINES = 10_000


def main() -> None:
    """Prints pairs of a monotonic time, and how many lines were due by then."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("lines", type=Path, help="read again from its start when it runs out")
    parser.add_argument("count", type=int)
    parser.add_argument("rate", type=float, help="lines a second; 0 for no limit")
    parser.add_argument("topics", nargs="+", help="they take turns")
    arguments = parser.parse_args()
    producer = Producer(
        {"bootstrap.servers": arguments.address, "acks": 1, "max.in.flight": 1, "log_level": 3}
    )
    for topic in arguments.topics:
        producer.list_topics(topic)
    lines = (line[:-1] for _ in itertools.count() for line in arguments.lines.open("rb"))
    messages = zip(itertools.cycle(arguments.topics), lines, strict=False)
    ticks, sent, start = [], 0, time.monotonic()
    while sent < arguments.count:
        now = time.monotonic()
        due = int((now - start) * arguments.rate) if arguments.rate else sent + UNPACED_LINES
        due = min(due, arguments.count)
        for topic, line in itertools.islice(messages, min(due - sent, UNPACED_LINES)):
            producer.produce(topic, line)
            sent += 1
        ticks.append((now, sent))
        producer.poll(0)
        while len(producer) > 5 * UNPACED_LINES:
            producer.poll(TICK_SECONDS)
        if arguments.rate and sent == due:
            time.sleep(TICK_SECONDS)
    producer.flush()
    print(json.dumps(ticks))


if __name__ == "__main__":
    main()
