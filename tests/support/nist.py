"""NIST's nonlinear problems."""

import numpy as np
from support import reference

import leastwise as lw

NONLINEAR = """Bennett5 BoxBOD Chwirut1 Chwirut2 DanWood ENSO Eckerle4 Gauss1 Gauss2 Gauss3 Hahn1 Kirby2 Lanczos1
Lanczos2 Lanczos3 MGH09 MGH10 MGH17 Misra1a Misra1b Misra1c Misra1d Nelson Rat42 Rat43 Roszman1 Thurber"""


def fit_nonlinear(name, start=None):
    """The fit, and the certified values in the order of its terms."""
    wanted = reference.read("nist", "nonlinear", "certified.json")[name]
    values = start and dict(zip(wanted["parameter_names"], map(float, wanted[start]), strict=True))
    fit = lw.curve(wanted["model"].replace("=", "~"), reference.path("nist", "nonlinear", wanted["csv"]), start=values)
    order = [wanted["parameter_names"].index(term) for term in fit.terms]
    return (
        fit,
        *(np.array(wanted[key], float)[order] for key in ("parameters", "standard_errors")),
        float(wanted["rss"]),
    )
