"""What there is to say about a fit, worked out only when something asks."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from ..features.baseline import Baseline
from ..features.model import Model
from ..geometry.groups import any_rows
from ..geometry.silhouette import Silhouette
from ..kmeans.dataset import Sample
from ..partitioned.labeller import Labelled
from ..runtime.arrays import Floats, Indices
from ..runtime.notes import Note, option
from ..tabular.table import Table, sample_size
from .agreement import Agreement, agreement
from .drawing.scene import Scene, lay_curves, lay_flat
from .fit import Fit
from .notes import feasible, level_notes, row_notes
from .profiles.columns import ColumnSummaries
from .profiles.groups import Group, groups_of
from .profiles.overview import Overview
from .profiles.profile import KEYWORD_ROWS, Profile, profiles_of, prose_columns
from .profiles.rules import Conditions, RuleFinder
from .stability import stability_note
from .subject import Subject, subject_of

if TYPE_CHECKING:
    from .profiles.texts import ClusterTexts

SILHOUETTE_ROWS = 600  # good to about 0.01, in a few milliseconds
_WEAK = 0.25  # a silhouette; Kaufman and Rousseeuw see no substantial structure below it
_MOST_DESCRIBED = 100  # clusters in a model; nobody names more by hand
_WIDEST_SPARSE = 1000  # centers of more columns than this go only to --centers


def input_report(table: Table, rows: int, skipped: int) -> dict[str, Any]:
    """The keys that every command's JSON report has."""
    return {
        "rows": rows,
        "skipped_rows": skipped,
        "columns": table.columns,
        "ignored_columns": table.ignored,
    }


def lists_centers(table: Table) -> bool:
    return not (table.is_text or (table.is_sparse and len(table.columns) > _WIDEST_SPARSE))


@dataclass(frozen=True)
class Findings:
    fit: Fit
    _summed: dict[int, tuple[ColumnSummaries, Conditions]] = field(default_factory=dict)
    _profiled: dict[int, tuple[Overview, list[Profile]]] = field(default_factory=dict)

    @property
    def read(self) -> dict[str, Any]:
        source = self.fit.prepared.source
        return input_report(source.head, source.rows, self.fit.skipped_rows)

    @cached_property
    def shown(self) -> tuple[Sample, Indices]:
        return self.fit.labelling.shown()

    @cached_property
    def silhouette(self) -> float:
        return Silhouette(self.shown[0].points, SILHOUETTE_ROWS).of(self.shown[1])

    @cached_property
    def stability(self) -> Floats | None:
        measure = self.fit.origin.stability
        return measure(self.fit) if measure else None

    @cached_property
    def agreement(self) -> Agreement | None:
        truth = self.fit.prepared.source.head.truth
        return None if truth is None else agreement(self.fit.labels, truth, self.fit.k)

    @cached_property
    def cautions(self) -> tuple[Note, ...]:
        """What happened to the rows."""
        fit = self.fit
        trimmed = fit.outlier_rows - fit.prepared.counts.outlier_rows
        notes = (
            *row_notes(fit.prepared, self.shown[0].points, fit.skipped_rows, trimmed),
            *level_notes(fit.prepared, fit.model.centers, fit.sizes),
        )
        return tuple(feasible(notes, fit.prepared))

    @cached_property
    def sampling_notes(self) -> tuple[Note, ...]:
        fit, has_prose = self.fit, prose_columns(self.fit.prepared.source.head)
        if has_prose and min(KEYWORD_ROWS, len(self.shown[1])) < fit.sizes.sum() - fit.outlier_rows:
            return (Note("Keywords come from a sample of the rows."),)
        return ()

    @cached_property
    def stability_notes(self) -> tuple[Note, ...]:
        """How far the clusters can be relied on."""
        if self.fit.origin.shows_stability and self.stability is not None:
            return (Note(stability_note(self.stability, self.fit.clusters)),)
        if not self._overlaps:
            return ()
        note = Note(
            f"The clusters lie close together (silhouette {self.silhouette:.2f}). "
            f"{option('stability', True)} tells which of them hold."
        )
        return (note,)

    @property
    def notes(self) -> tuple[Note, ...]:
        trust = self.sampling_notes + self.stability_notes
        reading = map(Note, self.fit.head.notes)
        eigenpairs = self.fit.graph.eigenpairs.notes if self.fit.graph else ()
        return (*self.fit.method_notes, *eigenpairs, *self.cautions, *trust, *reading)

    @property
    def is_graph(self) -> bool:
        """Whether the input had no features, so that the points are its eigenvectors."""
        return bool(self.fit.graph and self.fit.graph.network)

    def largest(self, most: int | None) -> Indices:
        return largest(self.fit.sizes, self.fit.clusters, most)

    @cached_property
    def subject(self) -> Subject:
        return Subject() if self.is_graph else subject_of(self.fit)

    def overview(self, most: int | None = None) -> Overview:
        """The columns of the `most` largest clusters."""
        return self._profiles(most)[0]

    def profiles(self, most: int | None = None, stability: bool = False) -> list[Profile]:
        """Of the `most` largest clusters."""
        name_of = self.fit.model.map.name_of
        found = [replace(p, name=name_of(p.cluster) or p.name) for p in self._profiles(most)[1]]
        if (stability or self.fit.origin.shows_stability) and self.stability is not None:
            return [replace(p, stability=float(self.stability[p.cluster])) for p in found]
        return found

    @cached_property
    def groups(self) -> list[Group]:
        return [] if self.fit.groups is None else groups_of(self.fit, self._finder, self._prose)

    def scene(self, most: int = 100_000) -> Scene:
        if series := list(self.subject.series):
            columns = self.overview().columns
            curves = np.array([columns.of(cluster).means[series] for cluster in range(self.fit.k)])
            scene = lay_curves(curves, [columns.names[column] for column in series])
        else:
            scene = lay_flat(self.shown[0].points, self.shown[1], self.fit.model, most)
        return replace(scene, rows=int(self.fit.sizes.sum()))

    def saved_model(self) -> Model:
        """With what `assign` compares new rows with."""
        model, source = self.fit.model, self.fit.prepared.source
        chosen = any_rows(source.rows, sample_size(1))
        squares = np.concatenate(self.fit.labelling.fold(partial(_squares_at, chosen), add))
        values = None
        if not (source.head.is_text or source.head.is_sparse):
            sample = source.take(any_rows(source.rows, sample_size(len(model.columns))))
            values = model.space.cleaned(sample.values)
        names = {p.cluster: p.name for p in self._profiles(_MOST_DESCRIBED)[1]}
        baseline = replace(
            Baseline.fit(squares, values),
            sizes=self.fit.sizes.astype(np.int64),
            descriptions=[names.get(cluster, "") for cluster in range(self.fit.k)],
        )
        return replace(model, baseline=baseline)

    def report(self, most: int | None = None) -> dict[str, Any]:
        """The `--json` report, with profiles of the `most` largest clusters."""
        fit = self.fit
        optional: dict[str, Any] = {"seed_rows": fit.seed_rows, "moves": fit.moves}
        if fit.k_candidates or fit.graph:
            optional["k_candidates"] = fit.k_candidates
        if graph := fit.graph:
            optional |= {
                "modularity": graph.modularity,
                "edges": graph.network and graph.network.edges,
                "normalized_cut": graph.normalized_cut,
                "recall": graph.recall,
            }
        return {
            "k": fit.k,
            **self.read,
            "outlier_rows": fit.outlier_rows,
            "filled_cells": fit.filled_cells,
            "sizes": fit.sizes,
            **self.about_points(),
            "iterations": fit.iterations,
            "converged": fit.converged,
            **{key: value for key, value in optional.items() if value is not None},
            **(vars(self.agreement) if self.agreement else {}),
            **({"groups": list(map(_given, self.groups))} if self.groups else {}),
            "profiles": list(map(_profile_report, self.profiles(most))),
            "notes": [note.for_command() for note in self.notes],
        }

    @property
    def lists_centers(self) -> bool:
        return lists_centers(self.fit.head)

    def about_points(self) -> dict[str, Any]:
        """The keys of the report that rest on the points, or on a graph's eigenpairs."""
        fit = self.fit
        return {
            "preparation": fit.preparation,
            **({"centers": fit.centers.tolist()} if self.lists_centers else {}),
            "cost": fit.cost,
            "silhouette": self.silhouette,
            **({"eigenvalues": fit.graph.eigenpairs.values} if fit.graph else {}),
        }

    def added(self, extras: Collection[str], most: int | None) -> Iterator[dict[str, Any]]:
        """`Fit.added`, in a pass that also serves the profiles of the `most` largest clusters."""
        return self._summaries(min(most or self.fit.k, self.fit.k))[0].added(extras)

    def _summaries(self, most: int) -> tuple[ColumnSummaries, Conditions]:
        """With the conditions that name the clusters."""
        if most not in self._summed:
            chosen = self.largest(most)
            naming = self._finder.conditions(chosen[self.fit.sizes[chosen] > 0])
            columns = ColumnSummaries(self.fit, chosen, self._finder.for_sql(naming))
            self._summed[most] = columns, naming
        return self._summed[most]

    def _profiles(self, most: int | None) -> tuple[Overview, list[Profile]]:
        most = min(most or self.fit.k, self.fit.k)
        if most not in self._profiled:
            columns, naming = self._summaries(most)
            profiles = profiles_of(columns, self._finder, naming, self._prose)
            rules = (*naming.values(), *columns.rules.values())
            cited = {condition.column for rule in rules for condition in rule}
            clusters = [profile.cluster for profile in profiles]
            self._profiled[most] = Overview(columns, clusters, self.subject, cited), profiles
        return self._profiled[most]

    @cached_property
    def _finder(self) -> RuleFinder:
        return RuleFinder(self.fit, partial(getattr, self, "shown"), self.subject.coordinates)

    @cached_property
    def _prose(self) -> "dict[str, ClusterTexts]":
        if not (self.fit.k and (names := prose_columns(self.fit.head))):
            return {}
        from .profiles.texts import ClusterTexts

        return {name: ClusterTexts(self.fit, self.shown, name, KEYWORD_ROWS) for name in names}

    @property
    def _overlaps(self) -> bool:
        """The silhouette judges round clusters, and is low for all clusters of documents."""
        fit = self.fit
        is_round = fit.iterations and not fit.graph and not fit.model.space.spherical
        return bool(is_round and not math.isnan(self.silhouette) and self.silhouette < _WEAK)


def largest(sizes: Indices, clusters: Indices, most: int | None) -> Indices:
    """The numbers of the `most` largest of these clusters, in ascending order."""
    return np.sort(clusters[np.argsort(-sizes[clusters], kind="stable")[:most]])


def _squares_at(rows: Indices, block: Labelled) -> list[Floats]:
    first, last = np.searchsorted(rows, [block.start, block.start + len(block.fitted)])
    return [block.found.distances[rows[first:last] - block.start]]


def _profile_report(profile: Profile) -> dict[str, Any]:
    found = _given(profile) | {"traits": list(map(_given, profile.traits))}
    if rule := profile.rule:
        found["rule"] = {"where": rule.where, "precision": rule.precision, "recall": rule.recall}
    return found


def _given(record: object) -> dict[str, Any]:
    return {key: value for key, value in vars(record).items() if value is not None}
