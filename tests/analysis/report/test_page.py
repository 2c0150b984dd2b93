import re
from html.parser import HTMLParser

import pytest

import dissensus as ds
from dissensus.analysis.report import reporting, shortlist
from dissensus.analysis.rows import Settings
from tests.analysis.report import made_up
from tests.analysis.report.made_up import BROKEN, EMPTY, MARKUP, debate, healthy, looping


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self._pieces = [], [], []
        self.feed(path.read_text("utf-8"))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if not self.cdata_elem:
            self._pieces.append(data)

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def test_the_command_writes_a_report_beside_its_rows(run_cli, examples, tmp_path):
    pages = [tmp_path / "fresh.html", tmp_path / "resumed.html"]
    for page in pages:
        result = run_cli("evaluate", examples, "--report", page, "--out", f"{tmp_path}/parts/")
        assert (result.returncode, result.stderr) == (0, "")
    assert "3 sessions: 1 stuck" in Page(pages[0]).text
    assert pages[0].read_bytes() == pages[1].read_bytes()


def test_users_text_stays_text_and_every_link_stays_on_the_page(make_report):
    page = Page(make_report([made_up.hostile(), looping(500), debate("12", "11"), BROKEN]))
    assert page.text.count(MARKUP) >= 15
    assert (page.tags.count("script"), page.tags.count("img"), page.values("src")) == (1, 0, [])
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert set(page.values("href")) <= {f"#{id}" for id in ids}


def test_characters_that_could_disguise_text_are_shown(make_report):
    record = {"id": "a\u202eb", "turns": [{"text": "c\x00\x1b[2Jd"}]}
    text = Page(make_report([record])).text
    assert "a\ufffdb" in text
    assert "c\ufffd\ufffd[2Jd" in text


@pytest.mark.parametrize(
    ("records", "headline"),
    [
        ([healthy()], "1 session: no alarms"),
        ([healthy(), BROKEN, EMPTY], "3 sessions: 1 unreadable, 1 empty Could"),
        ([EMPTY], "1 session: 1 empty Could"),
        ([debate("123"), looping()], "2 sessions: 1 stuck, 1 with no verified answer Could"),
    ],
)
def test_the_headline_is_calm_only_if_all_is_well(make_report, records, headline):
    assert headline in Page(make_report(records)).text


def test_a_run_with_nothing_judged_claims_nothing(make_report, tmp_path):
    text = Page(make_report([EMPTY, BROKEN])).text
    assert "Nothing is known about 2 sessions" in text
    assert "No alarm" not in text
    with reporting(tmp_path / "none.html", [], Settings()):
        pass
    assert "No sessions were found" in Page(tmp_path / "none.html").text


def test_the_page_counts_all_and_says_what_it_left_out(make_report, monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_LISTED", 20)
    monkeypatch.setattr(shortlist, "MOST_DETAILED", 5)
    text = Page(make_report([looping(300), *[healthy()] * 999])).text
    assert "Stuck 1 <1% No alarm 999 >99%" in text
    assert "lists only the 20 worst, taken from each finding, and leaves out 980." in text
    assert "Only the 5 worst" in text
    shown = int(re.search(r"The transcript shows (\d+) of 300 turns", text)[1])
    assert shown + sum(map(int, re.findall(r"(\d+) turns? left out", text))) == 300


def test_the_alarm_level_is_the_profiles(make_report):
    profile = ds.Profile(encoder=ds.Profile.default().encoder, threshold=0.9, similarity=0.85)
    assert "goes off at 0.90" in Page(make_report([healthy()], profile=profile)).text


@pytest.mark.parametrize("name", ["log.html", "link.html", "log.jsonl", "folder.html", "rows.csv"])
def test_it_overwrites_no_input_and_no_other_kind_of_file(run_cli, tmp_path, name):
    (log := tmp_path / "log.html").write_text("precious")
    (tmp_path / "link.html").symlink_to(log)
    (tmp_path / "folder.html").mkdir()
    error = run_cli("evaluate", log, "--report", tmp_path / name).stderr
    assert "one of the inputs" in error or "a local .html file" in error
    assert log.read_text() == "precious"


@pytest.mark.parametrize(("option", "taken"), [("--codebook", "report.html"), ("--out", "./")])
def test_it_stays_out_of_the_runs_other_files(run_cli, examples, tmp_path, option, taken):
    run = run_cli("evaluate", examples, "--report", "report.html", option, taken, cwd=tmp_path)
    assert "must be somewhere else" in run.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_fails_leaves_the_old_report(tmp_path):
    (page := tmp_path / "report.html").write_text("old")
    with pytest.raises(KeyboardInterrupt), reporting(page, [], Settings()):
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
