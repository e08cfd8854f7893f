from django.urls import path

from floortrace.views.api_docs import docs, schema

site = [path("api/schema", schema, name="api-schema"), path("api/docs", docs, name="api-docs")]
