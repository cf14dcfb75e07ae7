"""Short messages on three topics."""

import numpy as np
import pandas as pd

import kseed

TRUTH = np.arange(300) % 3
TOPICS = [
    "invoice refund charged card payment billing receipt overpaid subscription fee price bank",
    "parcel courier delivery tracking late package address shipped depot driver lost porch",
    "password login locked account reset username code captcha browser session signup token",
]
COMMON = "monday tuesday urgent yesterday morning evening colleague manager annoying strange"


def messages(topics=TOPICS, common=COMMON, words=5):
    rng = np.random.default_rng(0)
    own = [rng.choice(topics[topic].split(), words, replace=False) for topic in TRUTH]
    shared = [rng.choice(common.split(), 3, replace=False) for _ in TRUTH]
    return [" ".join(rng.permutation([*a, *b])) for a, b in zip(own, shared, strict=True)]


def topics(texts, k, **options):
    return kseed.fit_kmeans(pd.DataFrame({"text": texts}), k, text="text", **options)


def keywords(fit):
    return {word for profile in fit.findings.profiles() for word in profile.keywords}
