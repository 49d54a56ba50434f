import io
from pathlib import Path

import pandas as pd
import pytest

import stck
from stck import soccer
from tests.samples import assert_close, run_python
from tests.soccer.matches import match_table

MOVES = [(3, side, (-20, y), (30, y)) for y in (-25, -20, 20, 25) for side in ("home", "away")]
TABLE = match_table(*MOVES)
FILES = soccer.sample_files()[0].parent


@pytest.fixture(autouse=True)
def _match_files(run):
    TABLE.to_parquet("match.parquet")
    Path("typed.csv").write_text("A match\n" + TABLE.to_csv(sep=";", decimal=",", index=False))


@pytest.mark.parametrize(
    ("file", "output"), [("match.parquet", "p.csv"), ("typed.csv", "p.parquet")]
)
def test_plays_come_back_from_their_file(run, file, output):
    status, _, err = run(f"soccer {file} --team home --plays opportunities --name m -o {output}")
    assert (status, err) == (0, "stck: m: 4 opportunities of home; dropped none.\n")
    expected = soccer.scoring_opportunities(soccer.Match.from_frame(TABLE, "m"), "home")
    plays = stck.read(output)
    assert plays.ids.tolist() == expected.ids.tolist()
    assert plays.metadata["clock"].tolist() == ["00:00", "00:06", "00:12", "00:18"]
    assert_close(stck.gram(plays), stck.gram(expected))


def test_tables_are_joined_and_names_stay_text(run):
    TABLE.to_parquet("=1+1.parquet")
    _, out, _ = run("soccer match.parquet =1+1.parquet --team away --players none --max-gap 1")
    table = pd.read_csv(io.StringIO(out))
    assert table.groupby("match")["trajectory"].nunique().to_dict() == {"'=1+1": 4, "match": 4}
    assert set(table["object"]) == {"ball"}


def test_a_providers_files(run):
    status, out, err = run(
        f"soccer {FILES}/sportec_positional.xml {FILES}/sportec_meta.xml --team gladbach"
    )
    assert status == 0
    assert "1 possessions of Borussia Mönchengladbach" in err
    assert pd.read_csv(io.StringIO(out))["pitch_length"][0] == 100


def test_from_a_match_to_each_report(run):
    for side in ("home", "away"):
        assert run(f"soccer match.parquet --team {side} -o {side}.parquet")[0] == 0
    assert run("soccer match.parquet --team home -k 2 --report a.html")[:2] == (0, "")
    assert run("cluster home.parquet -k 2 --report b.html")[0] == 0
    assert run("detect plays.csv --report c.html")[0] == 0
    status, out, err = run("compare home.parquet away.parquet -k 4 --report d.html")
    assert status == 0
    assert "home and away differ" in err
    assert pd.read_csv(io.StringIO(out))[["n_a", "n_b"]].sum().tolist() == [4, 4]
    titles = ["Possessions of home"] * 2 + ["Abnormal trajectories", "Possessions: home and away"]
    for name, title in zip("abcd", titles, strict=True):
        assert f"<h1>{title}</h1>" in Path(f"{name}.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "soccer match.parquet --team home --zone box",
            "--zone does not apply to --plays possessions",
        ),
        ("soccer match.parquet --team home -o match.parquet", "would overwrite the input"),
        ("soccer match.parquet --team home --min-duration 99 -o new.csv", "No play is left"),
        ("soccer match.parquet --team home --pitch big", "such as 105x68"),
        ("soccer plays.csv --team home", "plays.csv: "),
        ("soccer missing.json --team home", "missing.json: No such file"),
        ("cluster plays.csv --report new.txt", "must end in .html"),
        ("cluster plays.csv --report nowhere/new.html -o new.csv", "does not exist"),
        ("compare plays.csv plays.csv --report new.html -o new.html", "a file of its own"),
    ],
)
def test_mistakes(run, command, message):
    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert list(Path().glob("new*")) == []


def test_the_demo_studies_the_real_match(run):
    status, out, _ = run("demo -o demo")
    assert status == 0
    assert "30 build-ups of FC Bayern Munchen" in out
    assert len(stck.read("demo/attacks.parquet")) == 39
    assert "SkillCorner" in Path("demo/comparison.html").read_text(encoding="utf-8")


def test_the_demo_runs_without_the_extras():
    result = run_python("""
        import sys
        sys.modules.update(dict.fromkeys(["kloppy", "mplsoccer", "matplotlib", "jinja2"]))
        from stck.cli import main
        assert main(["demo"]) == 0
    """)
    assert "adjusted Rand index): 1.00" in result.stdout
    assert 'pip install ".[soccer]"' in result.stdout
