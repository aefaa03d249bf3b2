from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from elicitation_site.panels import access


@access.for_signed_in
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "reports/home.html", {"panels": access.visible_panels(request.user)})
