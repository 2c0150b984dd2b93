import json
import random

import dissensus as ds
from dissensus.integrations.feeds import Feed, Histories

SAYINGS = ["Try the export again.", "It failed.", "The logs blame a full disk.", "Thanks!"]


def test_the_answer_depends_on_the_history_alone():
    draw, shared = random.Random(0), Histories(Feed.add, None, None)
    histories, alarms = [[]], set()
    for _ in range(400):
        history = list(draw.choice(histories[-6:]))
        history.append({"speaker": "a", "text": draw.choice(SAYINGS)})
        if draw.random() < 0.2:
            history[draw.randrange(len(history))] = {"speaker": "b", "text": f"{draw.random()}"}
        histories.append(history)
        alarms.add(alarm := shared.alarm(history))
        assert alarm == Histories(Feed.add, None, None).alarm(history)
    assert None in alarms
    assert len(alarms) > 10


def test_a_step_reads_only_its_new_messages():
    read = []
    histories = Histories(lambda feed, message: read.append(message), None, None)
    for length in range(1, 50):
        histories.alarm(range(length))
        histories.alarm(range(100, 100 + length))
    assert sorted(read) == [*range(49), *range(100, 149)]


def test_a_feed_raises_the_alarm_where_evaluate_does(shared_data):
    path = shared_data / "stuck.jsonl"
    rows = ds.evaluate(path).to_pylist()
    for line, row in zip(path.read_text().splitlines(), rows, strict=True):
        feed, first = Feed(None, None), None
        for turn in json.loads(line)["turns"]:
            feed.add(turn)
            first = first or feed.alarm
        assert (first and first.reason) == row["reason"]
