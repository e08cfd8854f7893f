from django.contrib.auth import views as auth
from django.urls import path

from facilities.views.sign_in import welcome

site = [
    path("welcome/<str:secret>", welcome, name="welcome"),
    path("sign-in", auth.LoginView.as_view(template_name="facilities/sign_in.html"), name="sign-in"),
    path("sign-out", auth.LogoutView.as_view(), name="sign-out"),
    path(
        "account",
        auth.PasswordChangeView.as_view(template_name="facilities/account.html", success_url="/"),
        name="account",
    ),
]
