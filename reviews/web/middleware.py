from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from reviews.database import OUTAGES
from reviews.errors import Refusal


class RefusalMiddleware(MiddlewareMixin):
    """Gives a page to each refusal that a view did not show beside its form, and to an outage."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OUTAGES):
            response = HttpResponse(render_to_string("503.html"), status=503, headers={"Retry-After": "2"})
            response._has_been_logged = True  # type: ignore[attr-defined]
            return response
        if isinstance(error, Refusal):
            page = render_to_string([f"{error.status}.html", "refused.html"], {"exception": error})
            return HttpResponse(page, status=error.status)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # The Back button must not show a review that has since been decided, or anything after logging out.
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        return response
