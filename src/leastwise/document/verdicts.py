"""The findings of the checks and remedies as sentences: the evidence, and then a next step."""

from math import isinf

from leastwise.base.advice import either, formula_text, option, without
from leastwise.base.language import later
from leastwise.base.records import Details
from leastwise.base.text import listed, quoted, say
from leastwise.document.findings import by_code, row_count, rows_named
from leastwise.document.numbers import near_one, number, p_equals, rough_percent

_MOST_EXCLUDED = 12


def check_name(code: str) -> str:
    return {
        "lack_of_fit": say("lack of fit"),
        "excess_scatter": say("stated uncertainty"),
        "curvature": say("curvature"),
        "unequal_variance": say("equal scatter"),
        "non_normal": say("normality"),
        "autocorrelation": say("independence"),
        "outlier": say("outliers"),
        "collinearity": say("collinearity"),
    }[code]


def _advised(details: Details, evidence: str, advice: str, is_about_errors: bool = False) -> str:
    if not details["matters"]:
        advice = say("It is too small to matter.")
    elif details.get("is_straightened") and is_about_errors:
        advice = say(
            "Straightening changes the errors. Fit the curve directly, without {how}.", how=without("linearise")
        )
    elif details["allowed_for"]:
        advice = say("The robust standard errors allow for it; the intervals for a new reading do not.")
    return say("{evidence} {advice}", evidence=evidence, advice=advice)


def _along(details: Details) -> str:
    return quoted([details["predictor"]]) if details["predictor"] else say("the fitted value")


def _ranking() -> str:
    return either("leastwise curve", "lw.choose_curve(...)")


def _box_cox() -> str:
    return either("--box-cox", "fit.box_cox()")


def lack_of_fit(details: Details) -> str:
    evidence = say(
        "The model misses the means of the repeated readings by more than their scatter explains "
        "(F({df}, {df_pure_error}) = {f}, {p}).",
        df=details["df"],
        df_pure_error=details["df_pure_error"],
        f=number(details["f"], 4),
        p=p_equals(details["p_value"]),
    )
    advice = say(
        "Add a term or try another shape; if the readings were repeated without setting up afresh, they may just "
        "understate the error. For the table, use {how}.",
        how=either("--lack-of-fit", "fit.lack_of_fit()"),
    )
    return _advised(details, evidence, advice)


def excess_scatter(details: Details) -> str:
    evidence = say(
        "The scatter is {ratio} times what the stated standard deviations allow (chi-squared {chi2} on {df} df, {p}).",
        ratio=number(details["ratio"], 3),
        chi2=number(details["chi2"], 4),
        df=details["df"],
        p=p_equals(details["p_value"]),
    )
    advice = say(
        "Either they are too small, and the standard errors with them, or the model is wrong. To take them as "
        "relative only, use {how}.",
        how=option("weights", "1/SD^2"),
    )
    return _advised(details, evidence, advice)


def curvature(details: Details) -> str:
    evidence = say(
        "The residuals bend with {along}: a curve takes up {share} of their sum of squares ({p}).",
        along=_along(details),
        share=rough_percent(details["share"]),
        p=p_equals(details["p_value"]),
    )
    if details.get("formula"):
        advice = say("Try {how}.", how=formula_text(details["formula"]))
        if details["single"]:
            advice = say(
                "Try {how}, or let {other} rank other shapes.", how=formula_text(details["formula"]), other=_ranking()
            )
    elif details["is_curve"]:
        advice = say("Try another shape; {how} ranks them.", how=_ranking())
    else:
        advice = say("Try an interaction or a higher power, or a transform of the response with {how}.", how=_box_cox())
    return _advised(details, evidence, advice)


def unequal_variance(details: Details) -> str:
    template = {
        "grows": later(
            "The scatter grows with {along}: {ratio} times as wide in the top third as in the bottom ({p})."
        ),
        "shrinks": later(
            "The scatter falls with {along}: {ratio} times as wide in the bottom third as in the top ({p})."
        ),
        "groups": later("The scatter differs between the groups of {along}, by a factor of {ratio} ({p})."),
    }[details["pattern"]]
    evidence = say(template, along=_along(details), ratio=number(details["ratio"], 2), p=p_equals(details["p_value"]))
    advice = say(
        "The intervals are then unreliable. Use {robust}, give weights, or find a transform with {how}.",
        robust=option("covariance", "HC3"),
        how=_box_cox(),
    )
    if details["is_curve"]:
        remedy = option("errors", "relative") if details["with_mean"] else option("covariance", "HC3")
        advice = say("The intervals, and any ranking, are then unreliable. Use {how}, or give weights.", how=remedy)
    return _advised(details, evidence, advice, is_about_errors=True)


def non_normal(details: Details) -> str:
    evidence = say(
        "The residuals are not normal (skewness {skewness}, excess kurtosis {kurtosis}, {p}).",
        skewness=number(details["skewness"], 2),
        kurtosis=number(details["excess_kurtosis"], 2),
        p=p_equals(details["p_value"]),
    )
    advice = say(
        "Intervals for a new reading suffer most. For skew, try {transform}; for heavy tails, {huber}.",
        transform=_box_cox(),
        huber=either("--huber", "lw.huber(...)"),
    )
    if details["is_curve"]:
        advice = say("Intervals for a new reading suffer most. For skew, take logarithms of both sides of the model.")
    return _advised(details, evidence, advice, is_about_errors=True)


def autocorrelation(details: Details) -> str:
    evidence = say(
        "Neighbouring rows err alike (correlation {correlation}, Durbin-Watson {statistic}, {p}).",
        correlation=number(details["correlation"], 2),
        statistic=number(details["durbin_watson"], 3),
        p=p_equals(details["p_value"]),
    )
    advice = say(
        "The standard errors are then too small. For rows in time order, use {serial}; for rows in batches, {batches}.",
        serial=option("covariance", "newey-west"),
        batches=option("cluster", "COLUMN"),
    )
    if details["sorted_by"]:
        advice = say(
            "{advice} As the rows are sorted by '{name}', a shape that the model misses would look the same.",
            advice=advice,
            name=details["sorted_by"],
        )
    return _advised(details, evidence, advice)


def _without(details: Details) -> str:
    if details["count"] > _MOST_EXCLUDED:
        return say("list them with {how}", how=either("--influence", "fit.influence()"))
    return say("compare the fit with {how}", how=option("exclude", sorted(details["rows"])))


def outlier(details: Details) -> str:
    if isinf(details["studentised"]):
        evidence = say("Every row fits exactly but {rows}.", rows=rows_named(details))
    else:
        evidence = say(
            "Far from the fit: {rows}, by {size} standard deviations ({p})."
            if details["count"] == 1
            else "Far from the fit: {rows}, by up to {size} standard deviations ({p}).",
            rows=rows_named(details),
            size=number(abs(details["studentised"]), 3),
            p=p_equals(details["p_value"]),
        )
    advice = say(
        "Look for a mistake in the data, and {step}, or use {huber}.",
        step=_without(details),
        huber=either("--huber", "lw.huber(...)"),
    )
    if details["is_curve"]:
        advice = say("Look for a mistake in the data, and {step}.", step=_without(details))
    return _advised(details, evidence, advice)


def influential(details: Details) -> str:
    if details["leverage"] is None:
        return say(
            "The fit leans on {rows} (Cook's distance {distance}). To see how much, {step}.",
            rows=rows_named(details),
            distance=number(details["cooks_distance"], 3),
            step=_without(details),
        )
    return say(
        "The fit is forced through {rows} (leverage {leverage}), so a mistake there could not be seen. Add readings "
        "with similar predictors, or {step}.",
        rows=rows_named(details),
        leverage=near_one(details["leverage"]),
        step=_without(details),
    )


def collinearity(details: Details) -> str:
    evidence = say(
        "The other predictors nearly determine {terms} (VIF up to {vif}), which widens standard errors up to {factor} "
        "times.",
        terms=quoted(details["terms"]),
        vif=number(details["vif"], 3),
        factor=number(details["vif"] ** 0.5, 2),
    )
    advice = say(
        "Predictions are sound, but the separate effects are hard to tell apart. Drop one, or use {how}.",
        how=either("--select subsets", 'fit.select("subsets")'),
    )
    return say("{evidence} {advice}", evidence=evidence, advice=advice) if details["matters"] else evidence


def few_rows(details: Details) -> str:
    return say(
        "With {rows} and {df} df left over, only a gross fault in the model could be seen. More rows would help.",
        rows=row_count(details["n"]),
        df=details["df"],
    )


def not_checked(details: Details) -> str:
    reasons = {
        "few_rows": say("too few rows"),
        "few_settings": say("too few distinct settings"),
        "no_replicates": say("no repeated settings"),
        "identical_replicates": say("repeated readings are identical"),
        "perfect_fit": say("the fit is exact"),
        "sorted_by_response": say("the rows are sorted by the response"),
    }
    groups: dict[str, list[str]] = {}
    for code, reason in zip(details["checks"], details["reasons"], strict=True):
        groups.setdefault(reasons[reason], []).append(check_name(code))
    parts = [say("{checks} ({reason})", checks=listed(checks), reason=reason) for reason, checks in groups.items()]
    return say("Not checked: {parts}.", parts="; ".join(parts))


def checked_on_sample(details: Details) -> str:
    return say(
        "Patterns were sought in a sample of {count:,} of the {n:,} rows; outliers and influence in all.", **details
    )


def robust_covariance(details: Details) -> str:
    if details["clusters"]:
        return say("Standard errors allow for {clusters:,} clusters of '{by}' ({kind}).", **details)
    if details["lags"] is not None:
        return say(
            "Standard errors allow for correlation over {lags} rows, in their order (Newey-West, {kind}).", **details
        )
    return say("Standard errors allow for unequal scatter ({kind}).", **details)


def pure_error_covariance(details: Details) -> str:
    return say("Standard errors, tests and intervals rest on the pure error of repeated readings ({df} df).", **details)


def few_clusters(details: Details) -> str:
    return say("With only {clusters} clusters, cluster-robust intervals tend to be too narrow.", **details)


def variance_unknown(details: Details) -> str:
    if details["clustered"]:
        return say("What a single cluster decides, such as its own intercept, has no cluster-robust standard error.")
    return say("What a single row decides, such as a category that only it has, has no robust standard error.")


def selected(details: Details) -> str:
    return say(
        "These terms were chosen from {count} by the same data, so the p-values are too small and the intervals too "
        "narrow. Confirm them on new data.",
        count=details["candidates"],
    )


WORDINGS = by_code(
    lack_of_fit,
    excess_scatter,
    curvature,
    unequal_variance,
    non_normal,
    autocorrelation,
    outlier,
    influential,
    collinearity,
    few_rows,
    not_checked,
    checked_on_sample,
    robust_covariance,
    pure_error_covariance,
    few_clusters,
    variance_unknown,
    selected,
)
