"""The same pages under a store and under a PAL."""

from django.urls import URLPattern, path

from portal.console.pins import many, views


def _pages(pins: str, pin_id: str, name: str) -> list[URLPattern]:
    pin = f"{pins}/<uuid:{pin_id}>"
    return [
        path(pins, views.pins, name=f"{name}s"),
        path(f"{pins}/new", views.add, name=f"{name}_add"),
        path(f"{pins}/many", many.add_many, name=f"{name}_many"),
        path(f"{pin}/edit", views.edit, name=f"{name}_edit"),
        path(f"{pin}/hide", views.hide, name=f"{name}_hide"),
        path(f"{pin}/move", views.move, name=f"{name}_move"),
        path(f"{pin}/delete", views.remove, name=f"{name}_remove"),
    ]


urlpatterns = [
    *_pages("console/stores/<uuid:store_id>/pins", "pin_id", "pin"),
    *_pages("console/pals/<str:pal_id>/pins", "pal_pin_id", "pal_pin"),
]
