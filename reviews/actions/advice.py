"""What is probably a mistake in a valid policy. It is only said, since the missing thing may be on its way."""

import re
from collections.abc import Iterable, Iterator

from reviews import policy
from reviews.actions.policies import clean
from reviews.models import Pipeline, User

COMPARISON = re.compile(r"""(?<![\w.])(pipeline|tool)\s*(?:[=!]=\s*("[^"]*"|'[^']*')|in\s*(\[[^\]]*\]))""")


def advise(text: str, pipelines: Iterable[Pipeline]) -> Iterator[str]:
    rules = policy.parse(clean(text))
    for name, queue in rules.queues.items():
        if not User.objects.filter(groups__name__in=queue.groups, is_active=True).exists():
            groups = " or ".join(queue.groups) or "a group"
            yield f"Nobody is in {groups} yet, so only admins decide in the queue {name}."
    known = {"pipeline": {each.name for each in pipelines}, "tool": {tool for each in pipelines for tool in each.tools}}
    for rule in rules.rules:
        for variable, one, several in COMPARISON.findall(rule.when):
            for _, name in re.findall(r"""(["'])(.*?)\1""", one + several):
                if name and known[variable] and name not in known[variable]:
                    yield (
                        f"The rule “{rule.name}” names the {variable} {name!r}, which is not among those loaded: "
                        f"{', '.join(sorted(known[variable]))}. A misspelt name never matches."
                    )
