"""BCF: categories of terms and their feature types, learned from text (Frermann & Lapata 2015).

`corpus` reads sentences, `learning` makes a `Model` of them by one of the `methods`, and `taxonomy` makes
a `Hierarchy` of that.
Nothing is imported here, so that predicting from a stored model loads neither numba nor scikit-learn.
"""
