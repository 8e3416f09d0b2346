"""One command for each kind of report, on the examples."""

from support.reference import ROOT

EXAMPLES = ROOT / "examples"
KINDS = {
    "line": ["fit", EXAMPLES / "spring.csv", "length ~ load", "--steps"],
    "several": ["fit", EXAMPLES / "reactor.csv", "yield ~ .", "--anova", "2"],
    "curve": ["curve", EXAMPLES / "decay.csv", "counts ~ a*exp(-k*time) + c"],
    "straightened": ["curve", EXAMPLES / "decay.csv", "--shape", "exponential", "--linearise", "--steps"],
    "ranking": ["curve", EXAMPLES / "decay.csv"],
    "groups": ["fit", EXAMPLES / "drift.csv", "reading ~ time", "--by", "sensor"],
    "comparison": ["compare", EXAMPLES / "glucose.csv", "--decision-levels", "7", "--relative"],
    "calibration": ["calibrate", EXAMPLES / "standards.csv", "--unknowns", EXAMPLES / "unknowns.csv"],
}
