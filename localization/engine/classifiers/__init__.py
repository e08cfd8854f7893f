"""scikit-learn classifiers whose fitted state is plain arrays."""
