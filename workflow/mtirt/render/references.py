"""The works that a methods text may cite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    """In a sentence it formats as its `citation`."""

    citation: str
    entry: str

    def __str__(self) -> str:
        return self.citation


ITEM_DIFFICULTY = Reference(
    "Carpenter, 2011",
    "Carpenter, B. (2011). Modeling item difficulty for annotations of multinomial "
    "classifications. LingPipe Blog. "
    "https://lingpipe-blog.com/2011/09/08/item-difficulty-multinomial-annotatio/",
)
STAN = Reference(
    "Carpenter et al., 2017",
    "Carpenter, B., Gelman, A., Hoffman, M. D., Lee, D., Goodrich, B., Betancourt, M., Brubaker, "
    "M., Guo, J., Li, P., & Riddell, A. (2017). Stan: A probabilistic programming language. "
    "Journal of Statistical Software, 76(1), 1–32. https://doi.org/10.18637/jss.v076.i01",
)
DAWID_SKENE = Reference(
    "Dawid & Skene, 1979",
    "Dawid, A. P., & Skene, A. M. (1979). Maximum likelihood estimation of observer error-rates "
    "using the EM algorithm. Journal of the Royal Statistical Society, Series C (Applied "
    "Statistics), 28(1), 20–28. https://doi.org/10.2307/2346806",
)
NUTS = Reference(
    "Hoffman & Gelman, 2014",
    "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path lengths "
    "in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593–1623.",
)
JONAS = Reference(
    "Jonas & Markon, 2019",
    "Jonas, K. G., & Markon, K. E. (2019). Modeling response style using vignettes and "
    "person-specific item response theory. Applied Psychological Measurement, 43(1), 3–17.",
)
MULTITASK = Reference(
    "Kumano & Nomura, 2019",
    "Kumano, S., & Nomura, K. (2019). Multitask item response models for response bias removal "
    "from affective ratings. In International Conference on Affective Computing and Intelligent "
    "Interaction (ACII). IEEE. https://doi.org/10.1109/ACII.2019.8925539",
)
TREE = Reference(
    "Böckenholt, 2012",
    "Böckenholt, U. (2012). Modeling multiple response processes in judgment and choice. "
    "Psychological Methods, 17(4), 665–678. https://doi.org/10.1037/a0028111",
)
LKJ = Reference(
    "Lewandowski et al., 2009",
    "Lewandowski, D., Kurowicka, D., & Joe, H. (2009). Generating random correlation matrices "
    "based on vines and extended onion method. Journal of Multivariate Analysis, 100(9), "
    "1989–2001. https://doi.org/10.1016/j.jmva.2009.04.008",
)
PCM = Reference(
    "Masters, 1982",
    "Masters, G. N. (1982). A Rasch model for partial credit scoring. Psychometrika, 47(2), "
    "149–174. https://doi.org/10.1007/BF02296272",
)
MTIRT = Reference("mtirt developers, n.d.", "mtirt developers. (n.d.). mtirt [Computer software].")
GPCM = Reference(
    "Muraki, 1992",
    "Muraki, E. (1992). A generalized partial credit model: Application of an EM algorithm. "
    "Applied Psychological Measurement, 16(2), 159–176. https://doi.org/10.1177/014662169201600206",
)
RUBIN = Reference(
    "Rubin, 1987",
    "Rubin, D. B. (1987). Multiple imputation for nonresponse in surveys. Wiley. "
    "https://doi.org/10.1002/9780470316696",
)
GRM = Reference(
    "Samejima, 1969",
    "Samejima, F. (1969). Estimation of latent ability using a response pattern of graded scores. "
    "Psychometrika Monograph Supplement, 34(4, Pt. 2).",
)
TUTZ = Reference(
    "Tutz et al., 2018",
    "Tutz, G., Schauberger, G., & Berger, M. (2018). Response styles in the partial credit model. "
    "Applied Psychological Measurement, 42(6), 407–427. https://doi.org/10.1177/0146621617748322",
)
LOO = Reference(
    "Vehtari et al., 2017",
    "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), 1413–1432. "
    "https://doi.org/10.1007/s11222-016-9696-4",
)
RHAT = Reference(
    "Vehtari et al., 2021",
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: An improved R-hat for assessing convergence "
    "of MCMC. Bayesian Analysis, 16(2), 667–718. https://doi.org/10.1214/20-BA1221",
)
SUBTYPES = Reference(
    "Li et al., 2019",
    "Li, Y., Rubinstein, B. I. P., & Cohn, T. (2019). Exploiting worker correlation for label "
    "aggregation in crowdsourcing. Proceedings of the 36th International Conference on Machine "
    "Learning, 3886–3895.",
)
_WORKS = [each for each in list(globals().values()) if isinstance(each, Reference)]


def cited_in(text: str) -> list[str]:
    """Return the entries of the works that `text` cites, in alphabetical order."""
    return sorted((work.entry for work in _WORKS if work.citation in text), key=str.casefold)
