"""Explains a finished clustering: profiles, scores and figures."""
