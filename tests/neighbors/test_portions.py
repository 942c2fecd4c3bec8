"""Each search gives a portion all that it wants, and nothing that is not so."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from covey._core.memory import Budget
from covey._neighbors import choice
from covey._neighbors.finder import Portion
from covey._neighbors.indexed import IndexFinder
from covey._neighbors.kd.finder import KdFinder
from covey._neighbors.scan import ScanFinder
from covey._neighbors.screen import frame
from covey._neighbors.screen.codes import tile_rates
from covey._neighbors.screen.finder import ScreenFinder
from covey._pairs.fill import fill
from covey._pairs.nearest import add_to_lists

from samples import STRAINS, embeddings, fingerprints, packed, space_of, texts, tied

N, K = 900, 5
EMBEDDINGS = embeddings(N, 70)
SIDES = {
    "one block": None,
    "two blocks": np.arange(N) >= 501,
    "a few among the rest": np.arange(N) % 29 > 0,
}


@pytest.fixture(autouse=True)
def small_screens(monkeypatch):
    monkeypatch.setattr(choice, "_LEAST_PAIRS", 0)
    monkeypatch.setattr(choice, "_SCREEN_SHARE", 0)


def check(space, kind, team, rng, sides=SIDES):
    D = fill(space.pairs(), np.empty((N, N)), team)
    for beyond in map(SIDES.get, sides):
        for labels in (None, rng.integers(3, size=N)):
            tags = np.arange(N) if labels is None else labels
            apart = np.where(tags[:, None] == tags, np.inf, D)
            rows = np.flatnonzero(rng.random(N) < (1 if labels is None else 0.6))
            order = np.argsort(apart[rows], kind="stable")[:, : 3 * K]
            nearest = np.take_along_axis(apart[rows], order, axis=1)
            ceilings = nearest[np.arange(len(rows)), rng.integers(3 * K, size=len(rows))]
            ceilings[::7] = np.inf
            finder = space.finder(team, Budget.of(None))
            assert type(finder) is kind
            others, values = finder.nearest_for(Portion(K, rows, ceilings, labels, beyond))

            assert_array_equal(values, np.where(others < 0, np.inf, apart[rows[:, None], others]))
            is_wanted = nearest[:, :K] <= ceilings[:, None]
            if beyond is not None:
                is_wanted &= beyond[order[:, :K]] != beyond[rows, None]
            counts = (order[:, :K, None] == others[:, None]).sum(axis=2)
            assert is_wanted.any()
            assert_array_equal(counts[is_wanted], 1)


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize(
    ("X", "metric", "kind"),
    [
        (tied(N, 3, levels=6), "euclidean", KdFinder),
        (tied(N, 12), "cityblock", KdFinder),
        (tied(N, 5) + 1, "canberra", ScanFinder),
        (texts(N, 300), "cosine", IndexFinder),
        (packed(fingerprints(N, 40, 0.3)), "jaccard", IndexFinder),
        (tied(N, 40, levels=2), "euclidean", ScreenFinder),
        (EMBEDDINGS, "cosine", ScreenFinder),
    ],
)
def test_each_search(X, metric, kind, team, rng):
    check(space_of(X, metric, team), kind, team, rng)


@pytest.mark.parametrize("strain", STRAINS)
@pytest.mark.parametrize("tile", tile_rates())
def test_strained_embeddings(strain, tile, team, rng, monkeypatch):
    monkeypatch.setattr(frame, "tile_rates", lambda: {tile: 100})
    space = space_of(STRAINS[strain](EMBEDDINGS, rng), "sqeuclidean", team)
    check(space, ScreenFinder, team, rng, ["two blocks"])


def test_lists_take_in_more_in_any_order(rng):
    D = rng.integers(9, size=(40, 30)).astype(float)
    rows, others = np.divmod(rng.permutation(D.size), 30)
    for k in (1, 7, 30):
        lists = np.full((40, k), -1), np.full((40, k), np.inf)
        add_to_lists(*lists, rows, others, D[rows, others])
        assert_array_equal(lists, [np.argsort(D, kind="stable")[:, :k], np.sort(D)[:, :k]])
