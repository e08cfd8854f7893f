from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from beacons.nearby import heard_lately
from facilities.api.base import FacilityAPI


class RadioSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="The id to adopt it by")
    other_id = serializers.CharField(help_text="Its address or beacon id, whichever `code` is not")
    kind = serializers.CharField(help_text="iBeacon, AltBeacon, Eddystone, Wi-Fi, Gateway, Phone, or empty")
    name = serializers.CharField()
    known = serializers.BooleanField()
    fixed = serializers.BooleanField(help_text="If unknown: it is a gateway, or a phone heard it")
    rssi = serializers.IntegerField(allow_null=True, help_text="The strongest of its latest readings")
    heard_at = serializers.DateTimeField()
    device = serializers.IntegerField(allow_null=True)
    anchor = serializers.IntegerField(allow_null=True)
    subject = serializers.IntegerField(allow_null=True)


class HeardQuery(serializers.Serializer):
    seconds = serializers.IntegerField(min_value=1, max_value=600, default=60)


class HeardRadios(FacilityAPI):
    """The radios that were heard in the last `seconds`, strongest first. Unknown ones are capped at 500."""

    serializer_class = RadioSerializer
    pagination_class = None
    filter_backends = ()

    @extend_schema(parameters=[HeardQuery], responses=RadioSerializer(many=True))
    def get(self, request: Request) -> Response:
        query = HeardQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        radios = heard_lately(self.facility, query.validated_data["seconds"] * 1000)
        return Response(RadioSerializer(radios, many=True).data)
