"""The swarm papers' notebooks notice a broken method, and their readings are complete."""

from dataclasses import fields

import nbformat
import pytest

from swarmlab.pso import ERPSO, GBest, miyagawa
from swarmlab.reports import catalogue, pages
from swarmlab.reports.execute import Run, execute, outputs, with_parameters

WITHOUT_PULL = """
import dataclasses, swarmlab.pso

def broken(*arguments, method, real=swarmlab.pso.minimize, **options):
    return real(*arguments, method=dataclasses.replace(method, acceleration=0), **options)

swarmlab.pso.minimize = broken
"""
WITHOUT_EXPANSION = """
import dataclasses
from swarmlab.pso.miyagawa import METHODS

METHODS["ERPSO"] = dataclasses.replace(METHODS["ERPSO"], max_particles=3)
"""


def verdict(notebook, key):
    return pages.scorecard(notebook).table.set_index("key")["verdict"][key]


def sentences(notebook):
    return " ".join(out.data["text/markdown"] for out in outputs(notebook, "text/markdown"))


@pytest.mark.parametrize(
    ("name", "n_trials", "damage", "key"),
    [
        ("swarm_basics", 10, WITHOUT_PULL, "sphere_solved"),
        ("expand_and_reduce", 200, WITHOUT_EXPANSION, "expansion_frees"),
    ],
    ids=["no pull", "no expansion"],
)
def test_breaking_a_method_changes_its_verdict_and_parts_it_from_the_plain_swarm(
    name, n_trials, damage, key
):
    committed = catalogue.read(catalogue.find(name))
    broken = with_parameters(committed, {"n_trials": n_trials})
    broken.cells = [cell for cell in broken.cells if "explorer" not in cell.metadata.tags]
    broken.cells.insert(1, nbformat.v4.new_code_cell(damage))
    execute([Run("broken", broken, {})], jobs=1, timeout=600)

    assert verdict(committed, key) in ("reproduced", "depends on the reading")
    assert verdict(broken, key) == "not reproduced"
    assert "**differ**" in sentences(broken)


@pytest.mark.parametrize("name", ["swarm_basics", "expand_and_reduce", "discrete_swarms"])
def test_the_plain_swarms_agree_with_the_package(name):
    said = sentences(catalogue.read(catalogue.find(name)))
    assert "**agree**" in said
    assert "**differ**" not in said


def test_the_first_answer_to_each_choice_is_the_default_reading():
    first = {name: next(iter(words.values())) for name, (_, words) in miyagawa.CHOICES.items()}
    assert miyagawa.trial(1, "f2", "ERPSO", **first) == miyagawa.trial(1, "f2", "ERPSO")
    del first["tolerance"]
    assert miyagawa.reading("ERPSO", **first) == miyagawa.METHODS["ERPSO"]


def test_every_rule_of_the_ring_that_the_paper_leaves_open_is_a_choice():
    rules = {field.name for field in fields(ERPSO)} - {field.name for field in fields(GBest)}
    assert rules - miyagawa.CHOICES.keys() == {"t_int", "epsilon", "neighbours", "max_particles"}


@pytest.mark.parametrize("name", miyagawa.READINGS)
def test_a_named_reading_is_made_of_listed_answers(name):
    changes = miyagawa.READINGS[name]
    assert len(miyagawa.in_words(changes)) == len(changes)


def test_a_reading_skips_only_the_settings_that_its_method_lacks():
    assert miyagawa.reading("lbest", t_int=5) == miyagawa.reading("lbest")
    assert miyagawa.reading("ERPSO", t_int=5).t_int == 5
    with pytest.raises(TypeError, match="t_itn"):
        miyagawa.reading("lbest", t_itn=5)
