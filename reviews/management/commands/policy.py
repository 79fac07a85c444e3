from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviews.actions.actor import OPERATOR
from reviews.actions.advice import advise
from reviews.actions.policies import apply_policy
from reviews.actions.rehearsal import rehearse
from reviews.errors import Invalid
from reviews.management.base import ConsoleCommand, progress
from reviews.management.pipelines import known_pipelines


class Command(ConsoleCommand):
    help = "Stores a new version of the policy, or shows what one would have done to past reviews."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["apply", "test"])
        parser.add_argument("file", type=Path)

    def handle(self, *, action: str, file: Path, **options: Any) -> None:
        try:
            text = file.read_text("utf-8-sig")
            if not text.strip():
                raise Invalid("It is empty, which would remove every rule. To mean that, put a comment in it.")
            for note in advise(text, known_pipelines()):
                self.stderr.write(f"Note: {note}")
            if action == "apply":
                self.stdout.write(f"{apply_policy(text, actor=OPERATOR)} of the policy is in force.")
                return
            with progress("reviews") as meter:
                result = rehearse(text, meter.update)
        except UnicodeDecodeError:
            raise Invalid(f"{file} is not UTF-8. Save it as UTF-8.") from None
        except (OSError, Invalid) as error:
            raise Invalid(f"{file}: {error}") from None
        rules = (f"{count:8,}  {name}" for name, count in result.rules.items())
        overruled = (f"People decided otherwise: {each.get_absolute_url()}" for each in result.overruled)
        self.stdout.write("\n".join(["\n  ".join(result.summary()), *rules, *overruled]))
