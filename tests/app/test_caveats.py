"""What qualifies a result goes wherever the result goes."""

import json

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.export.methods import methods_paragraph
from neuroweft_app.cli.commands import run_command
from tests import null_designs as made

QUICK = ("--model", "none", "--permutations", "39")


def saved(path, trials):
    np.savez(path, data=trials.data, **{k: v.to_numpy() for k, v in trials.table.items()})
    return path


def command(*arguments):
    with pytest.raises(SystemExit) as end:
        run_command(list(map(str, arguments)))
    assert not end.value.code


def test_a_caveat_and_the_import_notes_reach_the_command_and_its_files(tmp_path, capsys):
    path = saved(tmp_path / "a.npz", made.three_long_blocks(np.random.default_rng(0), 0)[0])
    command("run", path, "--label", "y", *QUICK, "--out", tmp_path / "out")
    (run,) = nw.open_project(tmp_path / "out/project.neuroweft").runs
    summary, printed = json.loads((tmp_path / "out/summary.json").read_bytes()), capsys.readouterr()
    assert [each["kind"] for each in summary["caveats"]] == ["no_test", "precaution"]
    assert summary["p_value"] is None
    assert summary["import_notes"] == list(run.trials.notes) != []
    for text in [each.text for each in run.findings.caveats] + summary["import_notes"]:
        assert text in printed.out
        assert methods_paragraph(run).count(text) == 1


def test_a_study_says_whose_caveats_they_are_and_tests_no_confounded_files(tmp_path, capsys):
    designs = [made.plain] * 5 + [made.three_long_blocks]
    files = [
        saved(tmp_path / f"m{seed}.npz", design(np.random.default_rng(seed), 0)[0])
        for seed, design in enumerate(designs)
    ]
    bins = "--sampling-rate", 100, "--bin-width", 0.02
    command("run", files[0], "--label", "y", *QUICK, *bins, "--out", tmp_path / "one")
    command("batch", tmp_path / "one/recipe.toml", *files, "--out", tmp_path / "all")
    summary, printed = json.loads((tmp_path / "all/summary.json").read_bytes()), capsys.readouterr()
    own, across = (each for each in summary["caveats"] if each["kind"] == "no_test")
    assert (own["topic"], across["topic"], summary["p_value"]) == ("drift", "files", None)
    assert "m5.npz" in own["text"] and "m0.npz" not in own["text"]
    assert own["headline"] in summary["sentence"]
    assert own["text"] in printed.out
    assert "Every file: Samples were averaged in bins of 20 ms." in summary["notes"]


def test_three_runs_are_compared_with_corrected_p_values():
    trials, _ = made.plain(np.random.default_rng(0), 1)

    def run(name, kept):
        own = trials.replace(data=trials.data[:, :kept], channels=None)
        found = nw.decode(own, model=None, permutations=0).findings()
        return nw.record_run(name, nw.Recipe(), found, own)

    runs = [run("all", 10), run("five", 5), run("seven", 7)]
    alone = [nw.compare_runs([runs[0], each]).findings().summary["p_value"] for each in runs[1:]]
    together = nw.compare_runs(runs).findings().tables["paired_tests"]["p_value"]
    assert alone[0] < alone[1]
    assert together == pytest.approx([2 * alone[0], max(alone[1], 2 * alone[0])])


@pytest.mark.parametrize(
    ("design", "change"),
    [
        (made.three_long_blocks, {"order": None}),
        (made.uneven_rigs_in_shuffled_rows, {"stimulus": ("rig",)}),
    ],
)
def test_the_window_checks_the_design_before_a_run_and_one_click_corrects_it(user, design, change):
    trials, _ = design(np.random.default_rng(0), 0)
    recipe = nw.Recipe.checked({"model": {"kind": None}, "decoding": {"label": "y"}})
    user.session.set_trials(trials, recipe)
    user.settle()
    check = user.window.parameters.design_check
    assert check.text.text().split("\n\n") == nw.check_design(trials, "y").risks
    (link,) = check.corrections
    user.click(link.text())
    user.settle()
    assert user.session.recipe.decoding == recipe.decoding.changed(**change)
    assert check.text.text().split("\n\n") == nw.check_design(trials, "y", **change).risks
    (override,) = [each for each in user.run().findings.caveats if each.kind == "override"]
    assert override.headline in user.sentence
    user.click(check.corrections[-1].text())
    assert user.session.recipe == recipe
