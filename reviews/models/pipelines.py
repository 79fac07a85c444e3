from django.db import models

from reviews.models.fields import Document


class Pipeline(models.Model):
    """What workers publish about a graph, so that web processes need not import it."""

    name = models.TextField(primary_key=True)
    source = models.TextField()
    description = models.TextField(blank=True)
    error = models.TextField(blank=True, help_text="Why the graph cannot run.")
    traceback = models.TextField(blank=True)
    input_schema = Document(null=True, help_text="JSON Schema, for forms.")
    accepts = Document(default=dict, help_text="What the graph itself checks of its input and context.")
    nodes = Document(default=list, help_text="The path of every node, those of subgraphs and branches included.")
    tools = Document(default=list, help_text="The names of the tools in those nodes.")
    edges = Document(default=dict, help_text="Of the graph, its subgraphs and its branches, by their nodes' prefix.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
