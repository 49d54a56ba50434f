"""A package, so that no installed one of this name hides it, as scikit-learn-extra's would."""
