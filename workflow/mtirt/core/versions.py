"""The versions that decide whether stored results are current. No other change remakes a result.

Raise one with any change to the numbers, columns or words that it covers, and say so in
CHANGELOG.md. Users' earlier results are then kept, and made anew.
"""

RATING_MODELS = 3  # their likelihood, priors and sampler
LABEL_MODELS = 2
OUTPUTS = 4  # all other numbers and columns. A fit is kept if its tidy data come out the same
REPORTS = 3  # the pages, printed tables and figures
