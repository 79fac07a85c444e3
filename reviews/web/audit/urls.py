from django.urls import path

from reviews.web.audit import evidence, insights, log

urlpatterns = [
    path("audit/", log.events, name="audit"),
    path("audit/events.csv", log.as_csv, name="audit_csv"),
    path("audit/sealed.jsonl", log.sealed, name="audit_sealed"),
    path("audit/reviews/<uuid:id>/", evidence.evidence, name="evidence"),
    path("insights/", insights.insights, name="insights"),
    path("insights/reviews/", insights.reviews, name="insight_reviews"),
]
