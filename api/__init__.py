"""The public functions and estimators."""
