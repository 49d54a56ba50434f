import re
import shutil

import numpy as np
import pytest

import stck
from stck.soccer import Match, possessions
from stck.viz.reports import contents, stage
from tests.soccer.matches import match_table

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">{{ 7*7 }}"
TRAFFIC, _ = stck.datasets.make_traffic(n=60, random_state=0)
MOVES = [(3, side, (-20, y), (20, y)) for y in (-25, -20, 20, 25) for side in ("home", "away")]
MATCH = Match.from_frame(match_table(*MOVES, period=2), HOSTILE)
HOME, AWAY = (possessions(MATCH, side) for side in ("home", "away"))


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def open_report(browser, tmp_path):
    page, problems, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))

    def load(*arguments):
        page.goto(stck.report(*arguments, path).as_uri())
        return page

    yield load
    assert problems == []
    page.close()


def ball_at(card):
    """In metres: the page is 1000 wide for a pitch and its margins."""
    x, y = (float(card.locator(".dots .ball").get_attribute(name)) for name in ("cx", "cy"))
    return np.array([x - 500, 333.5 - y]) * 0.111


def test_a_click_plays_the_medoid_and_then_a_member(open_report):
    page = open_report(stck.KMedoids(2).fit(HOME), None)
    assert page.title() == "Possessions of home"
    assert page.locator("header p").inner_text() == HOSTILE
    card = page.locator(".card", has_text="Left: own to attacking third")
    assert ball_at(card)[0] == pytest.approx(-20, abs=0.1)
    card.locator(".play").click()
    card.locator("output", has_text="2.9 s").wait_for()
    assert ball_at(card)[0] == pytest.approx(20, abs=0.1)

    card.locator("summary").click()
    assert card.locator("tbody td:nth-child(3)").all_inner_texts() == ["45:12", "45:18"]
    card.locator("tbody button").last.click()
    card.locator("input").fill("500")
    assert ball_at(card) == pytest.approx([0, 25], abs=0.1)
    assert card.locator(".caption").inner_text() == "Showing: period 2, 45:18"
    assert re.search(r"Motion.*tempo\s+1 \(auto\)", page.locator(".settings").inner_text(), re.S)


def test_a_comparison_gives_the_verdict_and_the_shares(open_report):
    found = stck.compare(HOME, AWAY, n_clusters=2, names=(HOSTILE, "B"))
    page = open_report(found, None)
    assert page.locator(".lead").inner_text() == found.verdict()
    counts = re.findall(r"\((\d+)\)", page.locator(".summary").inner_text())
    assert list(map(int, counts)) == found.shares[["n_a", "n_b"]].to_numpy().ravel().tolist()
    assert page.locator("img").count() == 0


def test_an_anomaly_plays_beside_its_nearest(open_report):
    wrong_way = stck.Trajectories.from_arrays([TRAFFIC[0].positions[::-1]]).to_frame()
    page = open_report(stck.AnomalyDetector().fit(TRAFFIC), wrong_way.assign(trajectory=HOSTILE))
    assert page.locator(".lead").inner_text() == "1 of 1 trajectories is abnormal."
    assert HOSTILE in page.locator("h3").inner_text()
    before = page.locator(".card .dots").last.inner_html()
    page.locator(".play").click()
    page.locator("output", has_text=re.compile(r"[1-9]\d%")).wait_for()
    assert page.locator(".card .dots circle").count() == 2
    assert page.locator(".card .dots").last.inner_html() != before


def text_of(model, trajectories, folder):
    return stck.report(model, trajectories, folder / "report.html").read_text(encoding="utf-8")


def test_other_metadata_and_objects_names_stay_out(tmp_path):
    table = HOME.to_frame().assign(salary="secret")
    table["object"] = "secret" + table["object"].astype(str)
    assert "secret" not in text_of(stck.KMedoids(2).fit(table), None, tmp_path)


def test_a_large_set_says_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "BUDGET", 500)
    monkeypatch.setattr(contents, "MAX_LISTED", 10)
    page = text_of(stck.KMedoids(2).fit(TRAFFIC), None, tmp_path)
    assert page.count("The first 10 members") == 2
    assert 0 < page.count("data-clip=") < 20


@pytest.mark.filterwarnings("ignore:HDBSCAN found no")
def test_unusual_inputs_have_a_page(tmp_path):
    model = stck.KMedoids(3).fit(TRAFFIC)
    assert "1 trajectories fall into 3 clusters" in text_of(model, TRAFFIC[:1], tmp_path)
    assert "In no cluster" in text_of(
        stck.HDBSCAN(min_cluster_size=40).fit(TRAFFIC), None, tmp_path
    )
    for tracks in ([[1.0], [2, 3], [9, 8]], np.random.default_rng(0).random((3, 4, 2, 5))):
        assert "3 trajectories fall" in text_of(stck.KMedoids(2).fit(tracks), None, tmp_path)
    detector = stck.AnomalyDetector().fit(TRAFFIC)
    usual = TRAFFIC[[detector.score_samples(TRAFFIC).argmax()]]
    assert "0 of 1 trajectories" in text_of(detector, usual, tmp_path)
    plays, _ = stck.datasets.make_linear(40, random_state=0)
    assert "2 of 40" in text_of(stck.AnomalyDetector().fit(plays), None, tmp_path)


@pytest.mark.parametrize("tick", [1, 0.5, np.timedelta64(1, "s")])
def test_alarms_that_have_no_moment_to_point_at(tick, tmp_path):
    start = np.datetime64("2021-03-20") if isinstance(tick, np.timedelta64) else 0
    usual = [track.positions for track in stck.datasets.make_traffic(100, random_state=0)[0]]

    def timed(tracks, step):
        times = [start + step * tick * np.arange(len(track)) for track in tracks]
        return stck.Trajectories.from_arrays(tracks, times)

    detector, hasty = stck.AnomalyDetector().fit(timed(usual, 50)), timed(usual[:2], 1)
    findings = detector.explain(hasty)
    assert findings["is_abnormal"].all()
    assert findings["t"].isna().all()
    stck.report(detector, hasty, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert findings["detail"][0] in page
    assert not re.search(r"\b(nan|NaT)\b|&lt;NA", page)


def test_a_report_that_fails_leaves_the_old_one(tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(stck.StckError, match="Expected a fitted clusterer"):
        stck.report(stck.STCK(), TRAFFIC, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
