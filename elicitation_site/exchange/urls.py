from django.urls import path

from elicitation_site.exchange import views

app_name = "exchange"
urlpatterns = [
    path("import/", views.import_study, name="import"),
    path("import/templates/<slug:name>.<slug:kind>", views.template, name="template"),
    path("panels/<int:panel_id>/export/", views.export, name="export"),
    path("panels/<int:panel_id>/export/notes/", views.export_notes, name="export_notes"),
    path("panels/<int:panel_id>/export/archive/", views.archive, name="archive"),
]
