from django.urls import path
from django.views.generic import RedirectView

app_name = "center"

urlpatterns = [path("center/link/<slug:token>", RedirectView.as_view(url="/center"), name="link")]
