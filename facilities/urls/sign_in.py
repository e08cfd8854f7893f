from django.contrib.auth.views import LogoutView
from django.urls import path

from facilities.views import sign_in
from facilities.views.account import account

site = [
    path("welcome/<str:secret>", sign_in.welcome, name="welcome"),
    path("invite/<str:secret>", sign_in.invitation, name="invitation"),
    path("reset/<str:secret>", sign_in.reset, name="reset"),
    path("forgotten", sign_in.forgotten, name="forgotten"),
    path("sign-in", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("account", account, name="account"),
]
