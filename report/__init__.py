"""Profiles, quality scores, choosing k and figures."""
