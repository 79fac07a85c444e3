from django.db import models

from reviews.models.fields import Document


class Tally(models.Model):
    """The figures of the reviews that were opened on one day and have closed. It can be deleted, and is made again."""

    by = models.TextField(help_text="What they are grouped by.")
    day = models.DateField()
    until = models.DateTimeField(help_text="It has those that had closed by this time.")
    counts = Document(default=dict, help_text="For each group, the count of each figure and of each length of wait.")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_tally_a_day", fields=["by", "day"])]

    def __str__(self) -> str:
        return f"{self.day} by {self.by}"
