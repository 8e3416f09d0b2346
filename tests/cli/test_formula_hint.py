import re
import shlex


def test_the_suggested_formula_can_be_pasted_into_a_shell(command, csv):
    path = csv("dose $,other,dry mass\n1,5,2\n2,3,4\n3,4,7\n4,1,8\n")
    hint = re.search("such as (.*), since", command("fit", path)[2])[1]
    assert hint == "'`dry mass` ~ `dose $`'"  # in double quotes, the shell would run what the backticks hold
    assert command("fit", path, *shlex.split(hint))[0] == 0
