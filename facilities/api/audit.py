import django_filters
from rest_framework import mixins, serializers, viewsets

from facilities.api.base import FacilityAPI
from facilities.api.filters import DaysFilter
from facilities.models.audit import AuditEvent


class AuditFilter(DaysFilter):
    kind = django_filters.ChoiceFilter(choices=AuditEvent.Kind.choices, empty_label="All")
    actor = django_filters.CharFilter(lookup_expr="icontains", label="Who")
    text = django_filters.CharFilter("what", "icontains", label="Mentions")


class AuditEventSerializer(serializers.ModelSerializer[AuditEvent]):
    class Meta:
        model = AuditEvent
        fields = ["id", "time", "actor", "kind", "what"]


class AuditLog(FacilityAPI, mixins.ListModelMixin, viewsets.GenericViewSet[AuditEvent]):
    """Changes, and who looked at or exported people's movements, newest first."""

    queryset = AuditEvent.objects.all()
    serializer_class = AuditEventSerializer
    filterset_class = AuditFilter
