"""Applying the rules to a pause. Wherever they leave a doubt, the answer is the one that needs more people."""

from dataclasses import dataclass, field, replace
from typing import Any

from reviews.cel import Failure, bind
from reviews.formats import Format, Vote
from reviews.policy.parsing import DEFAULT_QUEUE, PRIORITIES, Rule, Rules


@dataclass(frozen=True)
class Terms:
    """What it takes to decide one review. The defaults are those of a console with no policy."""

    rule: str | None = None
    queue: str = DEFAULT_QUEUE
    approvals: int = 1
    needs: dict[str, int] = field(default_factory=dict)
    """How many of them must come from each named queue. A batch or an edit can concern several."""
    priority: str = "normal"
    due: int | None = None
    expire: int | None = None
    escalate_to: str | None = None
    auto: str | None = None
    exclude_requester: bool = False
    require_comment: bool = False
    replies: dict[str, Any] = field(default_factory=dict)
    """What a plain interrupt receives, by verdict."""
    volatile: list[str] = field(default_factory=list)
    forbidden_by: str | None = None
    """A rule that rejects this automatically, so that no person may approve it either."""
    doubts: list[str] = field(default_factory=list)
    """Why a person decides, though a rule might not have wanted one."""
    matched: list[str | None] = field(default_factory=list)
    """The rule of each call, or of the one thing that is asked."""
    policy_version: int | None = None


def judge(rules: Rules, pause: Format, *, pipeline: str, input: Any, vote: Vote | None = None) -> Terms:
    """With a vote, of what would be acted on once its edit is applied."""
    shared = {"pipeline": pipeline, "node": pause.node, "kind": pause.kind, "payload": pause.payload, "input": input}
    each = [_first_match(rules, shared | {"tool": tool, "data": data}) for tool, data in pause.subjects(vote)]
    return strictest(*each) if each else Terms()


def _first_match(rules: Rules, variables: dict[str, Any]) -> Terms:
    given = bind(variables)
    found, doubtful, doubts = Terms(matched=[None]), [], []
    for rule in rules.rules:
        holds = rule.condition.holds(given)
        if isinstance(holds, Failure):
            doubtful.append(_terms_of(rule))
            doubts.append(f"The rule “{rule.name}” could not be evaluated: {holds.reason}.")
        elif holds:
            found = _terms_of(rule)
            break
    if not doubts:
        return found
    chosen = max([found, *doubtful], key=_demand)
    return replace(chosen, auto=None, forbidden_by=None, volatile=[], doubts=doubts)


def _terms_of(rule: Rule) -> Terms:
    same = rule.model_dump(exclude={"name", "when", "approve_with", "reject_with", "exclude_requester"})
    replies = {verdict: getattr(rule, f"{verdict}_with") for verdict in ("approve", "reject")}
    return Terms(
        **same,
        rule=rule.name,
        needs={} if rule.queue == DEFAULT_QUEUE or rule.auto else {rule.queue: rule.approvals},
        exclude_requester=rule.exclude_requester or rule.approvals > 1,
        replies={verdict: value for verdict, value in replies.items() if value is not None},
        forbidden_by=rule.name if rule.auto == "reject" else None,
        matched=[rule.name],
    )


def _demand(terms: Terms) -> tuple[int, bool, bool, bool]:
    return terms.approvals, terms.auto != "approve", terms.queue != DEFAULT_QUEUE, terms.exclude_requester


def strictest(*each: Terms) -> Terms:
    """Terms that are no easier than any of these. Among equals, the first gives its name and its queue."""
    if len(each) == 1:
        return each[0]
    ranked = sorted(each, key=_demand, reverse=True)
    doubts = list(dict.fromkeys(doubt for terms in each for doubt in terms.doubts))
    forbidden_by = next((terms.forbidden_by for terms in each if terms.forbidden_by), None)
    auto = "reject" if forbidden_by else "approve" if all(terms.auto == "approve" for terms in each) else None
    soonest_due = min((terms for terms in ranked if terms.due), key=lambda terms: terms.due or 0, default=ranked[0])
    return replace(
        ranked[0],
        rule=forbidden_by or ranked[0].rule,
        queue=next((terms.queue for terms in ranked if terms.queue != DEFAULT_QUEUE), DEFAULT_QUEUE),
        needs={queue: max(other.needs.get(queue, 0) for other in each) for terms in ranked for queue in terms.needs},
        priority=max((terms.priority for terms in each), key=PRIORITIES.index),
        due=soonest_due.due,
        escalate_to=soonest_due.escalate_to,
        expire=min((terms.expire for terms in each if terms.expire), default=None),
        auto=None if doubts else auto,
        exclude_requester=any(terms.exclude_requester for terms in each),
        require_comment=any(terms.require_comment for terms in each),
        volatile=[pointer for pointer in ranked[0].volatile if all(pointer in terms.volatile for terms in each)],
        forbidden_by=forbidden_by,
        doubts=doubts,
        matched=[name for terms in each for name in terms.matched],
    )
