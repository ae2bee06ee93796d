"""The learners and matchers. They take cases and return plain results."""
