import pytest
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import estimator_checks_generator

from sortal import NearestMerge, Sage
from sortal.errors import InputError

EXPECTED_FAILURES = {
    Sage: {
        "check_dict_unchanged": "The first predict builds the index, so that no partial_fit has to.",
    },
    NearestMerge: {},
}
# scikit-learn skips it unless an environment variable is set, and neither estimator claims that support.
NOT_RUN = "check_array_api_input"


def checks():
    for kind, expected in EXPECTED_FAILURES.items():
        for estimator, check in estimator_checks_generator(kind()):
            name = check.func.__name__
            marks = [pytest.mark.xfail(reason=expected[name], strict=True)] if name in expected else []
            if name != NOT_RUN:
                yield pytest.param(estimator, check, id=f"{kind.__name__}-{name}", marks=marks)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("estimator", "check"), list(checks()))
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [Sage, NearestMerge])
def test_later_tables_have_the_columns_of_the_fit(kind):
    frame, y = load_iris(return_X_y=True, as_frame=True)
    by_name, by_position = kind().fit(frame, y), kind().fit(frame.to_numpy(), y)
    for model, same in (by_name, frame[frame.columns[::-1]]), (by_position, frame.to_numpy().tolist()):
        expected = model.predict(frame).tolist()
        assert len(set(expected)) > 1
        assert model.predict(frame.to_numpy()).tolist() == model.predict(same).tolist() == expected
        with pytest.raises(InputError, match="X has 3 features"):
            model.predict(frame.to_numpy()[:, 1:])
    with pytest.raises(InputError, match="lacks the column 'sepal length"):
        by_name.predict(frame.iloc[:, 1:])
    with pytest.raises(InputError, match="unknown column 'extra'"):
        by_name.predict(frame.assign(extra=1))
