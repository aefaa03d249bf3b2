from django.urls import path

from elicitation_site.reports import home

app_name = "reports"
urlpatterns = [path("", home.home, name="home")]
