from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from facilities import first_run


@login_not_required
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    if not first_run.admits(secret):
        raise Http404("This link has been used.")
    form = UserCreationForm(request.POST or None)
    if form.is_valid():
        form.instance.is_superuser = True
        login(request, form.save(), backend="django.contrib.auth.backends.ModelBackend")
        return redirect("home")
    return render(request, "facilities/welcome.html", {"form": form})
