"""Every threshold of the checks. A warning needs both a small p-value and an effect large enough to matter."""

ALPHA = 0.0125  # for each check, after Bonferroni's correction within it; all together stay under 10%
STILL_THERE = 0.05  # for a fault that is tested again, once another has been allowed for

LEAST_BEND = 0.1  # the root mean square of a missed pattern, over that of the scatter
LEAST_SPREAD_CHANGE = 0.1  # the standard deviation of the scatter from row to row, over its mean
LEAST_NON_NORMALITY = 0.005  # Anderson-Darling's A² for each row: about that of Student's t on 6 df
LEAST_AUTOCORRELATION = 0.1
LEAST_OUTLIER_SHARE = 0.02  # of the residual sum of squares
LEAST_EXCESS_SCATTER = 1.2  # χ² for each degree of freedom, where the standard deviations are known

STRONG_BEND = 0.5  # as a share of the residual sum of squares; beside it, other faults are hard to see
HIGH_COOK = 1.0
HIGH_LEVERAGE = 0.99
HIGH_VIF = 10.0
PRECISE_T = 10.0  # a coefficient this many standard errors from 0 is well determined, whatever its VIF

LEAST_DF = 3  # with fewer residual degrees of freedom the residuals show no pattern
FEW_DF = 8  # with fewer, only gross faults can be seen
LEAST_ROWS_FOR_SHAPE = 8
MOST_CELLS = 1 << 25  # rows times coefficients; beyond it, patterns are sought in a sample
