import io

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from PIL import Image, ImageOps

from memory.access.gates import Caller, Power
from portal.actions.accounts import change_branding
from portal.common.branding import brand_of
from portal.common.forms import bind
from portal.console.gate import console_view
from portal.models import Branding

DEFAULT_ACCENT = "#4c4ddc"
LARGEST_UPLOAD = 2 * 1024 * 1024
MOST_PIXELS = 4096 * 4096
KEPT_SIZE = (512, 128)


class BrandingForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), help_text=_("Left empty, it is the account's name."), max_length=80, required=False
    )
    accent = forms.RegexField(
        r"\A#[0-9a-fA-F]{6}\Z",
        label=_("Accent colour"),
        help_text=_("It is darkened or lightened where text would be hard to read."),
        widget=forms.ColorInput,
    )
    logo = forms.FileField(
        label=_("Logo"),
        help_text=_("PNG, JPEG or WebP, up to 2 MB. It should stand out on both light and dark."),
        required=False,
        widget=forms.FileInput(attrs={"accept": "image/png,image/jpeg,image/webp"}),
    )
    remove_logo = forms.BooleanField(label=_("Remove the current logo"), required=False)

    def clean_logo(self) -> bytes | None:
        upload = self.cleaned_data["logo"]
        return redrawn(upload) if upload else None


def redrawn(upload: UploadedFile) -> bytes:
    """The picture as a small PNG of our own making, so that nothing else in the file is ever served."""
    if (upload.size or 0) > LARGEST_UPLOAD:
        raise forms.ValidationError(_("That file is larger than 2 MB."))
    too_many_pixels = forms.ValidationError(_("That picture is larger than 4,096 by 4,096 pixels."))
    try:
        with Image.open(upload, formats=["PNG", "JPEG", "WEBP"]) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise too_many_pixels
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except (OSError, SyntaxError, ValueError):
        raise forms.ValidationError(_("That file is not a PNG, JPEG or WebP picture.")) from None
    picture.thumbnail(KEPT_SIZE)
    picture.info.clear()
    png = io.BytesIO()
    picture.save(png, "PNG", optimize=True)
    return png.getvalue()


@console_view(get=Power.ADMIN, post=Power.ADMIN)
def branding(request: HttpRequest, caller: Caller) -> HttpResponse:
    current = Branding.of(caller.account)
    form = bind(
        BrandingForm, request, initial={"name": current.name, "accent": current.accent or DEFAULT_ACCENT}
    )
    if not current.logo_version:
        del form.fields["remove_logo"]
    if form.is_valid():
        asked = form.cleaned_data
        logo = asked["logo"] or (b"" if asked.get("remove_logo") else None)
        change_branding(
            caller.account, name=asked["name"], accent=asked["accent"], logo=logo, actor=caller.actor
        )
        messages.success(request, _("The memory center has its new look."))
        return redirect("console:branding")
    return render(
        request, "console/settings/branding.html", {"form": form, "preview": brand_of(caller.account)}
    )
