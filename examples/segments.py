"""Segments of a table of numbers and categories, and what sets each apart.

    python examples/segments.py customers.csv 6

With no file, the table is the 442 patients of Efron and others' diabetes study, which comes with
scikit-learn. Needs pandas.
"""

import sys

import pandas as pd

import covey

if len(sys.argv) > 1:
    table, count = pd.read_csv(sys.argv[1]), int(sys.argv[2])
else:
    from sklearn.datasets import load_diabetes

    study, count = load_diabetes(as_frame=True, scaled=False).frame, 6
    weight = pd.cut(study.bmi, [0, 25, 30, 99], right=False, labels=["normal", "over", "obese"])
    table = pd.DataFrame(
        {
            "age": study.age,
            "sex": study.sex.map({1: "A", 2: "B"}),  # the study does not say which is which
            "weight": weight,
            "pressure": study.bp,
            "hdl": study.s3,
            "glucose": study.s6,
            "progression": study.target,
        }
    )

# Ward's method needs every cell.
has_gaps = table.isna().any(axis=None)
method = covey.LanceWilliams.flexible(-0.25) if has_gaps else "ward"
tree = covey.agglomerate(table, method, metric="gower")
segments = tree.cut(n_clusters=count).refine()

for segment, found in segments.describe(top=3).groupby("cluster"):
    print(f"{segment}: {segments.sizes[segment]:,} rows, such as row {segments.exemplars[segment]}")
    for _, column, category, inside, elsewhere, _ in found.itertuples(index=False):
        if category is None:
            print(f"    {column} is {inside:,.1f}, and elsewhere {elsewhere:,.1f}")
        else:
            print(f"    {column} is {category} in {inside:.0%}, and elsewhere in {elsewhere:.0%}")
