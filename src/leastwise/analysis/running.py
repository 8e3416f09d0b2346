"""From a request to its result."""

from leastwise.analysis.request import (
    CalibrateRequest,
    CompareRequest,
    CurveRequest,
    FitRequest,
    PredictRequest,
    Request,
)
from leastwise.analysis.result import Result
from leastwise.base import advice
from leastwise.base.language import speaking
lazy from leastwise.analysis.calibrate import calibrate
lazy from leastwise.analysis.compare import compare
lazy from leastwise.analysis.curve import curve
lazy from leastwise.analysis.fit import fit
lazy from leastwise.analysis.predict import predict


def analyse(request: Request, audience: advice.Audience = "python") -> Result:
    """The result of a request, with next steps worded for `audience`. Nothing is printed, and no file is written."""
    lang = request.lang if isinstance(request, PredictRequest) else request.results.lang
    with speaking(lang), advice.audience.set(audience):
        match request:
            case FitRequest():
                return fit(request)
            case CurveRequest():
                return curve(request)
            case CompareRequest():
                return compare(request)
            case CalibrateRequest():
                return calibrate(request)
            case PredictRequest():
                return predict(request)
