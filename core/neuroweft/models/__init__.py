"""The factorizations, as scikit-learn transformers over shared solver parts."""
