"""What a draft policy would have done to past reviews. It changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from django.db.models import F, Q

from reviews import policy
from reviews.actions.policies import clean
from reviews.models import Review, Verdict

MOST = 10_000
PAGE = 200


@dataclass
class Rehearsal:
    reviews: int = 0
    doubtful: int = 0
    rules: Counter[str] = field(default_factory=Counter)
    automatic: dict[str, Counter[str | None]] = field(default_factory=lambda: defaultdict(Counter))
    """For each automatic verdict, what people decided of the same reviews."""
    overruled: list[Review] = field(default_factory=list)
    """Some that the draft would have decided against their reviewers."""

    def summary(self) -> list[str]:
        approved, rejected = self.automatic[Verdict.APPROVE], self.automatic[Verdict.REJECT]
        return [
            f"Of the latest {self.reviews:,} reviews, this policy:",
            f"would have approved {approved.total():,} automatically, of which people rejected "
            f"{approved[Verdict.REJECT]:,} and edited or answered {approved[Verdict.ANSWER]:,};",
            f"would have rejected {rejected.total():,} automatically, of which people approved "
            f"{rejected[Verdict.APPROVE] + rejected[Verdict.ANSWER]:,};",
            f"could not have evaluated a rule for {self.doubtful:,}, and would have left those to people.",
        ]


def rehearse(text: str, advanced: Callable[[int], object] = int) -> Rehearsal:
    rules, result = policy.parse(clean(text)), Rehearsal()
    result.rules.update(dict.fromkeys((rule.name for rule in rules.rules), 0))
    past = Review.objects.filter(thread__erased_at=None).annotate(input=F("thread__input")).order_by("-pk")
    older = Q()
    while result.reviews < MOST and (page := list(past.filter(older).prefetch_related("decisions")[:PAGE])):
        older = Q(pk__lt=page[-1].pk)
        advanced(len(page))
        for review in page:
            terms = policy.judge(rules, review.pause, pipeline=review.pipeline, input=review.input)
            result.reviews += 1
            result.doubtful += bool(terms.doubts)
            result.rules[terms.rule or "(no rule)"] += 1
            if terms.auto:
                people = [each.verdict for each in review.decisions.all() if each.user_id]
                verdict = people[-1] if people else None
                result.automatic[terms.auto][verdict] += 1
                if verdict not in (None, terms.auto) and len(result.overruled) < 20:
                    result.overruled.append(review)
    return result
