from django.contrib import admin

from reviews.admin import access, integrations, records

__all__ = ["access", "integrations", "records"]

admin.site.site_header = admin.site.site_title = "HITL Console"
admin.site.index_title = "Administration"
# The admin's own form would take passwords without the throttle, and without any second factor.
admin.site.login = access.admin_login  # type: ignore[method-assign]
# Its password form would leave no audit event.
admin.site.password_change = access.change_password  # type: ignore[method-assign,assignment]
