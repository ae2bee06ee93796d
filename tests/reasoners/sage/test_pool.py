import numpy as np

from sortal.reasoners.sage.pool import DEPTH, Pool


def vector(features, values=None):
    return np.array(features, np.int32), np.array(
        np.ones(len(features)) if values is None else values, np.float32
    )


def test_the_pool_agrees_with_dense_arithmetic_as_items_come_and_go():
    random, pool, dense = np.random.default_rng(0), Pool(), {}
    for _ in range(300):
        row = random.random(30) * (random.random(30) < 0.3)
        # Features that are this far apart share buckets.
        sparse = vector(np.flatnonzero(row) << 13, row[row > 0])
        dice = {
            item: row @ other / (row @ row + other @ other) for item, other in dense.items() if row @ other
        }
        called = pool.call(sparse, 3)
        assert called == sorted(dice, key=dice.get, reverse=True)[:3]
        if called and random.random() < 0.5:
            pool.remove(called[0])
            del dense[called[0]]
        dense[pool.add(sparse)] = row


def test_an_old_item_is_still_found_by_its_rare_features():
    pool = Pool()
    for n in range(2 * DEPTH):
        pool.add(vector([0, 2 * n + 1, 2 * n + 2]))
    assert pool.call(vector([0, 1, 2]), 1) == [0]
