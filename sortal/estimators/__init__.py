"""The learners with scikit-learn's conventions, for use without a knowledge base."""
