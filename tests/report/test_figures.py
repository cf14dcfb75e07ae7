"""Figures: their layout, formats and text."""

import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs

import kseed
from kseed.geometry.points import Points
from kseed.geometry.projection import principal_components
from kseed.report.drawing.figures import clusters_figure, draw_clusters, draw_curves
from kseed.report.findings import Findings
from kseed.report.fit import GraphFit


def scene_of(X, k):
    return Findings(kseed.fit_kmeans(X, k, refine="kmeans2")).scene()


def drawn(draw, path, *content):
    draw(file := io.BytesIO(), path, *content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_each_format_is_repeatable_and_keeps_names_as_text(path, start):
    scene = scene_of(pd.DataFrame(blobs(TRIANGLE, 10)[0], columns=["$\\nope$", "<b>\x07漢"]), 3)
    graph = GraphFit(SimpleNamespace(values=np.arange(3.0)), 0, 0)
    first, second = (drawn(draw_clusters, path, scene, graph) for _ in range(2))
    assert first.startswith(start)
    assert first == second
    assert scene.axis_names == ("$\\nope$", "<b>\\x07漢")


@pytest.mark.parametrize(("shape", "k"), [((1, 1), 1), ((1, 300), 1), ((9, 1), 2), ((400, 3), 200)])
def test_odd_shapes_can_be_drawn(shape, k):
    scene = scene_of(np.random.default_rng(0).random(shape), k)
    assert (scene.dots.shape, scene.centers.shape) == ((shape[0], 2), (k, 2))
    assert drawn(draw_clusters, "a.svg", scene)


def test_curves_name_the_recommendation():
    curves = {title: [1, np.nan, 3] for title in "abcdef"}
    assert b"Recommended k: 3" in drawn(draw_curves, "a.svg", [2, 3, 4], curves, 3)


def test_neighbouring_clusters_differ_in_colour():
    scene = scene_of(np.mgrid[:10, :10].reshape(2, -1).T, 100)
    touching = np.abs(scene.centers[:, None] - scene.centers).sum(axis=2).round(6) == 1
    assert not (touching & np.equal.outer(scene.colours, scene.colours)).any()


@pytest.mark.parametrize("width", [5, 400])
def test_components_match_a_full_decomposition(width):
    X = np.random.default_rng(0).normal(size=(300, width)) * np.r_[20, 10, np.ones(width - 2)] + 1e6
    found = principal_components(Points.unweighted(X), 2)
    _, values, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(axes[:2] @ found.axes), np.eye(2), atol=1e-4)
    np.testing.assert_allclose(found.shares, values[:2] ** 2 / (values**2).sum(), rtol=1e-4)


@pytest.mark.parametrize("highest", [8, 25, 10**6])
def test_a_logarithmic_axis_has_a_few_plain_numbers(highest):
    dots = np.c_[np.geomspace(2, highest, 30), np.arange(30)]
    scene = replace(scene_of(dots, 2), logarithmic=(0,))
    axes = clusters_figure(scene).axes[0]
    low, high = axes.get_xlim()
    ticks = [t for t in axes.get_xticklabels(which="both") if low <= t.get_position()[0] <= high]
    labels = [tick.get_text().replace(",", "") for tick in ticks if tick.get_text()]
    assert 2 <= len(labels) <= 10
    assert all(map(str.isdecimal, labels))


def test_a_tiny_community_does_not_squeeze_the_others_into_a_dot():
    groups = np.repeat([0, 1, 2], [60, 60, 3])
    graph = np.equal.outer(groups, groups) + 0.001
    middles = kseed.fit_spectral(graph, 3, affinity=True).findings.scene().centers
    gaps = np.linalg.norm(middles - np.roll(middles, 1, axis=0), axis=1)
    assert gaps.min() > gaps.max() / 2
