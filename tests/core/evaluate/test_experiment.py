import csv
import re

import numpy as np
import pytest
from PIL import Image

from ecphore import EcphoreError, InputError, Memory
from ecphore.core import Learner
from ecphore.core.evaluate import add_noise, random_bits, run, vessel_trees
from ecphore.core.resources import Listener, listening

RANDOM = {"generate": "random", "shape": [10, 10], "count": 12}


def pick(results, **wanted):
    return [row for row in results.rows if wanted.items() <= row.items()]


def save(folder, masks):
    folder.mkdir(parents=True)
    for i, mask in enumerate(masks):
        Image.fromarray(mask).save(folder / f"{i:02}.png")


def test_the_report_stands_alone_and_names_stay_text(tmp_path):
    name = "=1+1 <script>$x^{$ 眼"
    model = {"name": name, "learner": "hebb", "threshold": "bisection"}
    experiment = {"title": "<b>", "data": RANDOM, "models": model, "noise": {"flip": 0.1}}
    results = run(experiment, tmp_path)
    page = results.report.read_text("utf-8")
    assert "<script" not in page and "<b>" not in page
    assert "&lt;script&gt;$x^{$ 眼 (oracle)" in page
    assert f"{name} (oracle)" in str(results)
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 3
    with results.csv.open(encoding="utf-8-sig", newline="") as file:
        first, baseline = csv.DictReader(file)
    assert (first["model"], first["oracle"]) == (f"'{name}", "True")
    assert baseline["model"] == "nearest neighbour"


@pytest.mark.usefixtures("undrawn")
class TestWithoutFigures:
    def test_rows_hold_what_a_memory_answers(self, tmp_path):
        x = random_bits(25, (10, 10))
        experiment = {"data": x, "models": {"learner": "hebb"}, "noise": {"flip": 0.2}}
        row, baseline = run(experiment | {"stored": 14, "seeds": 3}, tmp_path).rows
        memory = Memory(learner="hebb")
        memory.learn(x[:14])
        wrong = memory.recall(add_noise(x[:14], "flip", 0.2, 3)).patterns != x[:14]
        assert row["bit_error"] == pytest.approx(wrong.mean())
        assert 0 < row["exact_recalls"] == (~wrong.any((1, 2))).sum() < 14
        assert (row["cue_error"], baseline["exact"]) == (pytest.approx(0.2), 1)

    def test_the_grid_is_whole_and_a_run_does_not_depend_on_the_others(self, tmp_path):
        experiment = {
            "data": {"generate": "random", "shape": [8, 8]},
            "models": {"learner": ["hebb", "storkey"], "threshold": ["zero", "activity"]},
            "noise": {"flip": [0.1, 0.3], "shift": 1},
            "stored": {"from": 4, "to": 12, "step": 8},
            "seeds": range(2),
        }
        results = run(experiment, tmp_path / "a")
        assert len(results.rows) == 5 * 3 * 2 * 2
        assert run(experiment, tmp_path / "b").csv.read_bytes() == results.csv.read_bytes()
        part = run(experiment | {"stored": 4, "seeds": 1, "noise": {"flip": 0.3}}, tmp_path / "a")
        assert part.rows == pick(results, stored=4, seed=1, level=0.3)

    def test_strangers_are_cued_but_never_stored(self, tmp_path):
        results = run({"data": RANDOM, "strangers": 3}, tmp_path)
        known, unknown = pick(results, model="default")
        assert (known["stored"], known["exact"], known["rejected"]) == (9, 1, 0)
        assert (unknown["cues"], unknown["exact"], unknown["rejected"]) == (3, 0, 1)

    def test_every_installed_learner_runs_and_so_does_a_new_one(self, tmp_path, registry):
        class Outer(Learner):
            """Hebb's rule with its diagonal."""

            def learn(self, tile):
                return tile.y.signs.T.astype(float) @ tile.x.signs

        registry.register(Outer)
        # ratio-fam takes positive data only.
        learners = sorted(registry.entries("learner").keys() - {"ratio-fam"})
        experiment = {"data": RANDOM, "models": {"learner": learners}, "stored": 3}
        results = run(experiment, tmp_path, registry=registry)
        assert [row["model"] for row in results.rows[:-1]] == learners
        for learner in ("outer", "lernmatrix", "bam", "alpha-beta"):
            assert pick(results, model=learner)[0]["exact"] == 1

    def test_a_models_own_code_is_undone_before_measuring(self, tmp_path):
        model = {"learner": "hebb", "preprocess": "two-rail"}
        experiment = {"data": RANDOM, "models": model, "stored": 2, "noise": {"flip": 0.1}}
        assert run(experiment, tmp_path).rows[0]["exact"] == 1

    def test_paths_start_at_the_file_and_data_can_be_replaced(self, tmp_path, monkeypatch):
        save(tmp_path / "lab" / "eyes [1]", random_bits(3))
        save(tmp_path / "other", random_bits(5))
        (tmp_path / "lab" / "model.toml").write_text('learner = "projection"')
        text = 'data = "eyes [1]/*.png"\r\nmodels = "model.toml"\r\nstored = [2, 4]\r\n'
        (tmp_path / "lab" / "trial.toml").write_text(text, "utf-8-sig", newline="")
        monkeypatch.chdir(tmp_path)
        results = run("lab/trial.toml")
        assert [row["stored"] for row in pick(results, model="model.toml")] == [2, 3]
        assert "enough to store 3, not 4" in str(results)
        assert results.report.samefile(tmp_path / "results" / "trial.html")
        assert {row["stored"] for row in run("lab/trial.toml", data="other").rows} == {2, 4}

    def test_a_preset_prepares_files_for_all_models_before_the_noise(self, tmp_path):
        save(tmp_path / "eyes", [*vessel_trees(1, (200, 220)), *vessel_trees(1, (150, 150), 1)])
        experiment = {"models": ["retina-thesis", "default"], "noise": {"flip": 0.2}}
        results = run(experiment, tmp_path / "out", data=tmp_path / "eyes")
        assert [row["exact"] for row in results.rows] == [1, 1, 1]

    def test_people_come_from_folders_and_half_are_strangers(self, tmp_path):
        for person, pattern in enumerate(random_bits(4, (24, 24))):
            save(tmp_path / "people" / f"p{person}", add_noise([pattern] * 3, "flip", 0.1, person))
        experiment = {"task": "identify", "noise": {"flip": [0, 1]}}
        results = run(experiment, tmp_path / "out", data=tmp_path / "people")
        clean, negative = pick(results, model="default")
        assert (clean["stored"], clean["cues"], clean["strangers"]) == (2, 4, 6)
        assert [clean[m] for m in ("rank1", "eer", "matched", "strangers_matched")] == [1, 0, 1, 0]
        assert [negative[m] for m in ("rank1", "eer", "matched")] == [0, 1, 0]
        with pytest.raises(InputError, match="enrol = 3 leaves no capture"):
            run(experiment | {"enrol": 3}, tmp_path / "out", data=tmp_path / "people")

    def test_an_enrolled_capture_is_never_its_own_cue(self, tmp_path):
        data = {"patterns": random_bits(12, (24, 24)), "labels": np.arange(12) // 3}
        experiment = {"task": "identify", "data": data, "strangers": 0, "seeds": [0, 1, 2]}
        assert {row["matched"] for row in pick(run(experiment, tmp_path), model="default")} == {0}

    def test_orientation_mirrors_the_pictures(self, tmp_path):
        eye = vessel_trees(1, (32, 32))[0]
        experiment = {"data": np.stack([eye, eye[:, ::-1]]), "strangers": 1}
        results = run(experiment | {"orientation": ["same", "opposite"]}, tmp_path)
        assert [row["exact"] for row in pick(results, model="default", cue="unknown")] == [1, 0]

    def test_only_earlier_results_are_replaced(self, tmp_path):
        (tmp_path / "experiment.csv").write_text("1,0\n0,1\n")
        for data in (RANDOM, tmp_path / "experiment.csv"):
            with pytest.raises(InputError, match="will not be replaced"):
                run({"data": data}, tmp_path)
        assert (tmp_path / "experiment.csv").read_text() == "1,0\n0,1\n"
        with pytest.raises(InputError, match="among the data"):
            run({}, tmp_path / "results", data=tmp_path)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"seed": 1}, "Did you mean 'seeds'"),
        ({"task": "identity"}, "Did you mean 'identify'"),
        ({"stored": [0]}, r"cannot take stored = \[0\]"),
        ({"stored": {"from": 1}}, "needs 'to'"),
        ({"stored": {"from": 5, "to": 1}}, "'stored' is empty"),
        ({"seeds": {"from": 0, "to": 10**12}}, "more than 100,000"),
        ({"seeds": range(10**12)}, "more than 100,000"),
        ({"noise": {"flip": 20}}, "from 0 to 1, not 20"),
        ({"noise": {"flipp": 0.2}}, "Did you mean 'flip'"),
        ({"noise": "flip"}, "Noise is a table"),
        ({"learner": "hebb"}, "belongs in a model"),
        ({"models": "retina-thesys"}, "Did you mean 'retina-thesis'"),
        ({"models": ["default", "default"]}, "Two models are called"),
        ({"models": {"learner": ["hebb", "alpha-beta"], "recaller": "sync"}}, "cannot run"),
        ({"models": {"preprocess": {"name": "resize", "shape": [4, 4]}}}, "cannot be undone"),
        ({"data": {"generate": "colour-tiles"}, "models": {"learner": "hebb"}}, "binarize"),
        ({"data": RANDOM | {"stored": 3}}, "must come before"),
        ({"data": RANDOM | {"path": "x"}}, "either 'generate' or 'path'"),
        ({"data": "no-such-folder"}, "no file or folder"),
        ({"data": RANDOM | {"shape": [9]}, "noise": {"rotation": 5}}, "Only pictures"),
        ({"strangers": 12}, "all are to be strangers"),
        ({"strangers": 0.9999999999}, "<= 0.99"),
        ({"noise": {"flip": True}}, "not True"),
        ({"enrol": 2}, "goes with task"),
    ],
)
def test_a_mistake_in_the_last_study_is_named_before_any_work(tmp_path, mistake, words):
    class Watch(Listener):
        def progress(self, title, done, total):
            assert title != "Running"

    experiment = {"data": RANDOM, "study": [{"title": "fine"}, {"title": "last"} | mistake]}
    with listening(Watch()), pytest.raises(EcphoreError, match=f"(?s)study 'last': .*{words}"):
        run(experiment, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_people_are_told_apart_by_their_whole_folder_path(tmp_path):
    for k, eye in enumerate(vessel_trees(4, (64, 64))):
        (folder := tmp_path / f"data/person{k}/left").mkdir(parents=True)
        for capture in "ab":
            Image.fromarray(eye).save(folder / f"{capture}.png")
    study = {"task": "identify", "data": str(tmp_path / "data")}
    assert {row["eer"] for row in run(study, tmp_path / "out").rows} == {0}
