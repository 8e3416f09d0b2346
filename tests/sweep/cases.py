"""Which cases are run: every pair of settings on ordinary data, and some of those on each awkward table.

LEASTWISE_SWEEP=3 widens that to every pair on every table, with every verb, for 3 seeds.
"""

import os
from dataclasses import dataclass
from itertools import chain, combinations, product
from random import Random

from sweep.data_sets import DATA_SETS, ORDINARY
from sweep.kinds import Kind, Setting

WIDE_SEEDS = int(os.environ.get("LEASTWISE_SWEEP", "0"))


@dataclass(frozen=True)
class Case:
    kind: Kind
    options: Setting
    data: str
    seed: int

    def __str__(self):
        return f"{self.kind.entry} {self.options} on {self.data!r}, seed {self.seed}"

    def random(self):
        return Random(str(self))


def covering_array(sizes, random):
    """Rows of levels in which every two factors meet at all their levels, built greedily as in AETG (Cohen, Dalal,
    Fredman and Patton, 1997).
    """
    if len(sizes) == 1:
        return [[level] for level in range(sizes[0])]
    levels = [[(factor, level) for level in range(size)] for factor, size in enumerate(sizes)]
    unmet = {pair for first, second in combinations(levels, 2) for pair in product(first, second)}

    def gain(row, choice):
        return sum((min(choice, other), max(choice, other)) in unmet for other in row.values())

    rows = []
    while unmet:
        row = {choice[0]: choice for choice in random.choice(sorted(unmet))}
        for factor in random.sample(range(len(sizes)), len(sizes)):
            if factor not in row:
                # Where it makes no difference, the first level is taken: it is the plainest, and the quickest.
                row[factor] = max(levels[factor], key=lambda choice, row=row: gain(row, choice))
        unmet -= set(combinations(sorted(row.values()), 2))
        rows.append([level for _, level in sorted(row.values())])
    return rows


def paired_options(kind, seed=0):
    rows = covering_array([len(factor) for factor in kind.factors], Random(seed))
    return [
        {name: value for factor, level in zip(kind.factors, row, strict=True) for name, value in factor[level].items()}
        for row in rows
    ]


def cases_of(kind, awkward_share=1.0):
    """By default, a share of the awkward tables is taken, each with one row of the covering array."""
    if WIDE_SEEDS:
        return [
            Case(kind, options, data, seed)
            for seed in range(WIDE_SEEDS)
            for options, data in product(paired_options(kind, seed), DATA_SETS)
        ]
    rows = paired_options(kind)
    random = Random(str(kind))
    awkward = [name for name in DATA_SETS if name != ORDINARY]
    chosen = random.sample(awkward, round(awkward_share * len(awkward)))
    return [
        *(Case(kind, options, ORDINARY, 0) for options in rows),
        *(Case(kind, random.choice(rows), data, 0) for data in chosen),
    ]


def settings_by_option(kinds):
    """For each option of some kinds, a setting that gives it, and its kind."""
    found = {}
    for kind in kinds:
        for setting in chain(*kind.factors, kind.strays):
            for name in setting:
                found.setdefault(name, (kind, setting))
    return found


def clashes_of(kinds):
    """A case for each pair of options that no kind has together, since one of them should be refused."""
    met = {frozenset(pair) for kind in kinds for row in paired_options(kind) for pair in combinations(row, 2)}
    known = settings_by_option(kinds)
    cases = {}
    for first, second in combinations(known, 2):
        if {first, second} not in met:
            kind, setting = known[second]
            plainest = {name: value for factor in kind.factors for name, value in factor[0].items()}
            case = Case(kind, plainest | setting | known[first][1], ORDINARY, 0)
            cases[str(case)] = case
    return list(cases.values())
