from django.urls import include, path

urlpatterns = [
    path("", include("elicitation_site.accounts.urls")),
    path("", include("elicitation_site.panels.urls")),
    path("", include("elicitation_site.room.urls")),
    path("", include("elicitation_site.analyses.urls")),
    path("", include("elicitation_site.reports.urls")),
    path("", include("elicitation_site.exchange.urls")),
    path("api/", include("elicitation_site.api.urls")),
]
