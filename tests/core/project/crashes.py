"""Kill a process at random points of its saves, and see what is left."""

import multiprocessing
import time

import numpy as np

from neuroweft.data.trials import Trials
from neuroweft.project.saving import Project, open_project, save_project
from neuroweft.recipe import Recipe


def numbered(number):
    """Every part of it tells which save it is from."""
    data = np.random.default_rng(number).random((50, 40, 200), np.float32)
    return Project(Trials(data, name=str(number)), Recipe(random_state=number))


def save_for_ever(path, saving):
    projects = [numbered(1), numbered(2)]
    save_project(projects[0], path.with_name("warm-up"))
    saving.send(True)
    while True:
        for project in projects:
            save_project(project, path)


def kill_saves(folder, times):
    """Which project each kill left, and how many kills struck in mid-write."""
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if forks else "spawn")
    if forks:
        context.set_forkserver_preload([__name__, "neuroweft.project.codec"])
    path, rng, left, torn = folder / "p.neuroweft", np.random.default_rng(0), [], 0
    save_project(numbered(0), path)
    for _ in range(times):
        ready, saving = context.Pipe()
        process = context.Process(target=save_for_ever, args=(path, saving))
        process.start()
        try:
            assert ready.poll(120)
            time.sleep(rng.uniform(0, 0.04))
        finally:
            process.kill()
            process.join()
        project = open_project(path)
        left.append(project.recipe.random_state)
        assert project.trials.name == str(left[-1])
        np.testing.assert_array_equal(project.trials.data, numbered(left[-1]).trials.data)
        for draft in folder.glob(".*.part"):
            draft.unlink()
            torn += 1
    return left, torn
