"""`--by`: a fit for each group."""

from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from leastwise.base.advice import option
from leastwise.base.errors import OptionError
from leastwise.cli.common import Output, split_commas
from leastwise.cli.predict import add_predictions, typed_rows
from leastwise.cli.results import ResultArguments, add_files
from leastwise.fit.findings import notices
from leastwise.fit.groups.group_fits import GroupFits

_ALLOWED = ("at", "no_checks", "report", "plot", "lang", "save", "json")


@Parameter(name="*", group="A fit for each group")
@dataclass(frozen=True)
class GroupArguments:
    """
    Args:
        by: The key column, or several such as site,sensor.
        output: Write each group's coefficients to this CSV, xlsx or Parquet file.
        output_statistics: The same for each group's status and statistics.
    """

    by: list[str] | None = None
    output: str | None = None
    output_statistics: str | None = None

    def keys(self, results: ResultArguments, *unused: Any, **flags: Any) -> list[str]:
        """`unused` are groups of options, and `flags` single ones, that a grouped fit does not take."""
        if not self.by:
            if self.output or self.output_statistics:
                raise OptionError("--output and --output-statistics go with --by.")
            return []
        for given in (results, *unused):
            flags |= {name: value != getattr(type(given), name) for name, value in vars(given).items()}
        for name in (name for name, is_given in flags.items() if is_given and name not in _ALLOWED):
            raise OptionError(
                "{option} is for one fit. Choose a group with --where in place of --by.", option=option(name)
            )
        return split_commas(self.by)


def show_groups(groups: GroupFits, wanted: GroupArguments, asked: ResultArguments) -> None:
    output = Output(asked.json, inputs=[groups._path])
    if asked.json:
        output.add([], **groups._parts())
    else:
        output.add([*groups.document(), *notices(groups.findings)])
    if asked.at:
        add_predictions(output, groups, typed_rows(asked.at, groups.predictors))
    if wanted.output:
        output.write_later(wanted.output, groups.coefficients)
    if wanted.output_statistics:
        output.write_later(wanted.output_statistics, groups.statistics, "output_statistics")
    add_files(output, asked, groups.report_blocks, groups.figure, groups.save)
    output.show()
