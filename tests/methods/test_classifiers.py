from math import exp

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from localization.engine.classifiers.base import Refitted, standardised
from localization.engine.classifiers.kstar import KStar, scales
from localization.engine.classifiers.network import Network
from localization.engine.classifiers.svm import CoupledSvm
from localization.engine.classifiers.trees import Trees
from localization.engine.classifiers.vote import WeightedVote

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def blobs(classes):
    rows, y = make_blobs(90, 4, centers=classes, cluster_std=5, random_state=1)
    return rows.astype(np.float32), y


@pytest.mark.parametrize(
    "classifier",
    [
        KStar(),
        CoupledSvm(),
        Trees(DecisionTreeClassifier()),
        Network(LogisticRegression()),
        Refitted(GaussianNB()),
        WeightedVote([CoupledSvm(), Refitted(GaussianNB())], [2, 1]),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_keeps_scikit_learns_contract(classifier):
    check_estimator(classifier, on_skip=None)


def test_kstar_on_a_case_worked_by_hand():
    # Instances at 0 and 1, and a query at 0: n0 = 1 and N = 2, so the effective number must be 1.2.
    # With q = exp(-1/x0), (1 + q)² / (1 + q²) = 1.2 gives q² - 10q + 1 = 0, so q = 5 - √24.
    q = 5 - 24**0.5
    assert scales(np.array([[0.0, 1]]), np.ones((1, 2)), 0.2) == pytest.approx([-1 / np.log(q)], rel=1e-4)
    said = KStar().fit([[0], [1]], ["a", "b"]).predict_proba([[0]])
    assert said[0] == pytest.approx([1 / (1 + q), q / (1 + q)], rel=1e-4)


def test_kstar_agrees_with_the_definition_written_out():
    def transformations(query, values):
        gaps = [abs(query - value) for value in values]
        nearest = gaps.count(min(gaps))
        wanted = nearest + 0.2 * (len(gaps) - nearest)

        def p(x0):
            return [exp(-gap / x0) / (2 * x0) for gap in gaps]

        return p(brentq(lambda x0: sum(p(x0)) ** 2 / sum(each**2 for each in p(x0)) - wanted, 0.05, 1e3))

    random = np.random.default_rng(0)
    rows = random.integers(1, 9, (30, 4)) * (random.random((30, 4)) < 0.6)
    classes, queries = np.arange(30) % 3, random.integers(0, 11, (5, 4))
    for query, said in zip(queries, KStar().fit(rows, classes).predict_proba(queries), strict=True):
        products = np.prod(
            [transformations(q, column) for q, column in zip(query, rows.T, strict=True)], axis=0
        )
        assert said == pytest.approx(np.bincount(classes, products) / products.sum(), rel=1e-3)


def test_flat_trees_answer_as_scikit_learns_forest():
    rows, y = blobs(4)
    forest = RandomForestClassifier(5, min_samples_leaf=2, random_state=0)
    expected = clone(forest).fit(rows, y).predict_proba(rows + 1)
    assert Trees(forest).fit(rows, y).predict_proba(rows + 1) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), MLPClassifier((8,), max_iter=20, random_state=0)]
)
def test_stored_layers_answer_as_scikit_learn(estimator, classes):
    rows, y = blobs(classes)
    ours = Network(estimator).fit(rows, y)
    scaled = standardised(rows, ours.learnt_)
    assert ours.predict_proba(rows) == pytest.approx(
        clone(estimator).fit(scaled, y).predict_proba(scaled), abs=1e-4
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_stored_vectors_decide_as_scikit_learns_svm(classes):
    rows, y = blobs(classes)
    ours = CoupledSvm().fit(rows, y)
    scaled = standardised(rows, ours.learnt_)
    theirs = SVC(C=10, gamma=float(ours.learnt_["gamma"]), decision_function_shape="ovo").fit(scaled, y)
    first, second = np.triu_indices(classes, 1)
    expected = theirs.decision_function(scaled).reshape(len(rows), -1) * (-1 if classes == 2 else 1)
    assert ours.decisions(rows)[:, first, second] == pytest.approx(expected, abs=0.02)


def test_a_majority_vote_gives_each_members_whole_weight_to_one_class():
    rows, y = blobs(3)
    members = [KStar(), CoupledSvm(), Refitted(GaussianNB())]
    picks = [clone(member).fit(rows, y).predict(rows) for member in members]
    expected = sum(weight * np.eye(3)[pick] for weight, pick in zip([0.45, 0.3, 0.25], picks, strict=True))
    vote = WeightedVote(members, [0.45, 0.3, 0.25], majority=True).fit(rows, y)
    assert vote.predict_proba(rows) == pytest.approx(expected)
