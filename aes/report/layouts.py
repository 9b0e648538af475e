"""Table and figure layouts, by the names that workflow/studies.yaml uses. Naming them imports no plotting library.

Each is a function of a `Context`, in aes/report/tables/ or figures/. It returns a frame of text, or a figure.
"""

TABLES = {
    "scores": "accuracy:scores",
    "comparison": "accuracy:comparison",
    "timed": "accuracy:timed",
    "fusion": "accuracy:fusion",
    "large": "accuracy:large",
    "recent": "accuracy:recent",
    "audit": "accuracy:audit",
    "claims": "analysis:claims",
    "gradients": "analysis:gradients",
    "routing": "analysis:routing",
    "trust": "analysis:trust",
    "stage2_time": "costs:stage2_time",
    "prediction_time": "costs:prediction_time",
    "engagement": "costs:engagement",
    "datasets": "setup:datasets",
    "tlc_settings": "setup:tlc_settings",
    "tuning": "setup:tuning",
}
FIGURES = {
    "groups": "accuracy:groups",
    "against_time": "accuracy:against_time",
    "sensitivity": "accuracy:sensitivity",
    "confidence": "confidence:histograms",
    "reliability": "confidence:reliability",
    "uncertainty": "confidence:uncertainty",
    "class_counts": "training:class_counts",
    "class_weights": "training:class_weights",
    "cosines": "training:cosines",
    "training_curves": "training:curves",
}
