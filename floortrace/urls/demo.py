from django.urls import path

from floortrace.views import demo

site = [path("enter/<str:secret>", demo.enter, name="enter-demo")]
