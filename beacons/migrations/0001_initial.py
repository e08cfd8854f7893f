import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('facilities', '0001_initial'),
        ('jobs', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Broker',
            fields=[
                ('facility', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='facilities.facility')),
                ('enabled', models.BooleanField(default=True)),
                ('host', models.CharField(max_length=253)),
                ('port', models.PositiveIntegerField(default=1883)),
                ('tls', models.BooleanField(default=False)),
                ('ca_certificate', models.TextField(blank=True, max_length=20000)),
                ('username', models.CharField(blank=True, max_length=200)),
                ('password', models.CharField(blank=True, max_length=500)),
                ('topics', models.JSONField()),
                ('connected', models.BooleanField(default=False)),
                ('problem', models.CharField(blank=True, max_length=300)),
                ('message_at', models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Device',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fixed', models.BooleanField()),
                ('key', models.CharField(max_length=200)),
                ('code', models.CharField(max_length=200)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('erased_at', models.DateTimeField(blank=True, null=True)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Pulse',
            fields=[
                ('facility', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='facilities.facility')),
                ('message_ms', models.BigIntegerField(default=0)),
                ('checked_ms', models.BigIntegerField(default=0)),
                ('excused_ms', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('ingest', 'Sends readings'), ('app', "Shoppers' app: sends visitors' readings"), ('admin', 'Reads and changes everything'), ('desk', 'Front desk: takes and returns shared devices')], default='ingest', max_length=10)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('revoked_at', models.DateTimeField(blank=True, null=True)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Anchor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(max_length=200)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('x_m', models.FloatField(blank=True, null=True)),
                ('y_m', models.FloatField(blank=True, null=True)),
                ('retired_at', models.DateTimeField(blank=True, null=True)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='anchors', to='facilities.facility')),
                ('floor', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='%(class)ss', to='facilities.floor')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='DeviceHealth',
            fields=[
                ('device', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='health', serialize=False, to='beacons.device')),
                ('heard_ms', models.BigIntegerField(default=0)),
                ('arrived_ms', models.BigIntegerField(default=0)),
                ('awake_ms', models.BigIntegerField(default=0)),
                ('recent', models.FloatField(default=0)),
                ('rssi', models.SmallIntegerField(null=True)),
                ('rssi_ms', models.BigIntegerField(default=0)),
                ('usual_rssi', models.FloatField(null=True)),
                ('battery_percent', models.SmallIntegerField(null=True)),
                ('battery_mv', models.IntegerField(null=True)),
                ('clock_ahead_ms', models.BigIntegerField(default=0)),
                ('clock_steady_ms', models.BigIntegerField(default=0)),
                ('clock_corrected', models.BooleanField(default=False)),
                ('receives', models.BooleanField(default=False)),
                ('beat_ms', models.BigIntegerField(default=0)),
                ('beat_gap_ms', models.BigIntegerField(default=0)),
                ('beat_every_ms', models.IntegerField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name='device',
            name='anchor',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='devices', to='beacons.anchor'),
        ),
        migrations.AddField(
            model_name='device',
            name='facility',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='devices', to='facilities.facility'),
        ),
        migrations.CreateModel(
            name='DropCount',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('hour', models.IntegerField()),
                ('reason', models.CharField(max_length=30)),
                ('count', models.BigIntegerField(default=0)),
                ('example', models.CharField(blank=True, max_length=300)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='drop_counts', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='Mapping',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('readings', 'Readings'), ('labels', 'Labels'), ('survey', 'Survey table'), ('sales', 'Sales')], max_length=10)),
                ('signature', models.CharField(max_length=64)),
                ('corrections', models.JSONField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='mappings', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='Outage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cause', models.CharField(choices=[('server', 'The server was not running'), ('broker', 'The MQTT broker could not be reached'), ('gateways', 'Every gateway stopped reporting'), ('network', 'All devices fell silent at once')], max_length=10)),
                ('start', models.DateTimeField()),
                ('end', models.DateTimeField(blank=True, null=True)),
                ('awaited', models.JSONField(blank=True, default=list)),
                ('filled', models.BooleanField(default=False)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='outages', to='facilities.facility')),
            ],
            options={
                'ordering': ['-start'],
            },
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('complete', models.BooleanField(default=False)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sources', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='Segment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_ms', models.BigIntegerField()),
                ('end_ms', models.BigIntegerField()),
                ('count', models.IntegerField()),
                ('device', models.BigIntegerField()),
                ('hour', models.IntegerField()),
                ('settled', models.BooleanField(default=False)),
                ('data', models.BinaryField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.facility')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='beacons.source')),
            ],
        ),
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_ms', models.BigIntegerField()),
                ('end_ms', models.BigIntegerField()),
                ('count', models.IntegerField()),
                ('received_ms', models.BigIntegerField()),
                ('data', models.BinaryField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.facility')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='beacons.source')),
            ],
        ),
        migrations.CreateModel(
            name='Stranger',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fixed', models.BooleanField()),
                ('code', models.CharField(max_length=200)),
                ('address', models.CharField(blank=True, max_length=200)),
                ('kind', models.CharField(blank=True, max_length=20)),
                ('name', models.CharField(blank=True, max_length=60)),
                ('rssi', models.SmallIntegerField(null=True)),
                ('rssi_ms', models.BigIntegerField(default=0)),
                ('heard_ms', models.BigIntegerField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='strangers', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='Subject',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(max_length=200)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('x_m', models.FloatField(blank=True, null=True)),
                ('y_m', models.FloatField(blank=True, null=True)),
                ('retired_at', models.DateTimeField(blank=True, null=True)),
                ('kind', models.CharField(choices=[('staff', 'Staff'), ('visitor', 'Visitor'), ('trolley', 'Trolley'), ('asset', 'Asset'), ('reference', 'Reference tag')], max_length=10)),
                ('group', models.CharField(blank=True, max_length=100)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='subjects', to='facilities.facility')),
                ('floor', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='%(class)ss', to='facilities.floor')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='DueSpan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_ms', models.BigIntegerField()),
                ('end_ms', models.BigIntegerField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='due_spans', to='facilities.facility')),
                ('subject', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='beacons.subject')),
            ],
        ),
        migrations.AddField(
            model_name='device',
            name='subject',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='devices', to='beacons.subject'),
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.DateTimeField(blank=True, null=True)),
                ('end', models.DateTimeField(blank=True, null=True)),
                ('anchor', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='assignments', to='beacons.anchor')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='facilities.facility')),
                ('device', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='beacons.device')),
                ('subject', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='assignments', to='beacons.subject')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='TokenUse',
            fields=[
                ('token', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='use', serialize=False, to='beacons.token')),
                ('message_at', models.DateTimeField(null=True)),
                ('reading_at', models.DateTimeField(null=True)),
                ('problem', models.CharField(blank=True, max_length=300)),
            ],
        ),
        migrations.AddField(
            model_name='token',
            name='device',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='beacons.device'),
        ),
        migrations.AddField(
            model_name='token',
            name='facility',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='facilities.facility'),
        ),
        migrations.AddField(
            model_name='token',
            name='subject',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='beacons.subject'),
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('readings', 'Readings'), ('labels', 'Labels'), ('survey', 'Survey table'), ('sales', 'Sales')], max_length=10)),
                ('name', models.CharField(max_length=255)),
                ('state', models.CharField(choices=[('draft', 'Not loaded yet'), ('loading', 'Loading'), ('loaded', 'Loaded'), ('failed', 'Failed')], default='draft', max_length=10)),
                ('files', models.JSONField(default=list)),
                ('choices', models.JSONField(default=dict)),
                ('error', models.TextField(blank=True)),
                ('result', models.JSONField(null=True)),
                ('digest', models.CharField(blank=True, max_length=64)),
                ('reading', models.CharField(blank=True, max_length=64)),
                ('enrolled', models.JSONField(default=dict)),
                ('shared', models.JSONField(default=list)),
                ('has_examples', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='facilities.facility')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('source', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='upload', to='beacons.source')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddConstraint(
            model_name='anchor',
            constraint=models.UniqueConstraint(condition=models.Q(('retired_at', None)), fields=('facility', 'code'), name='anchor_codes_differ'),
        ),
        migrations.AddField(
            model_name='devicehealth',
            name='facility',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.facility'),
        ),
        migrations.AddConstraint(
            model_name='dropcount',
            constraint=models.UniqueConstraint(fields=('facility', 'hour', 'reason'), name='one_count_an_hour'),
        ),
        migrations.AddConstraint(
            model_name='mapping',
            constraint=models.UniqueConstraint(fields=('facility', 'kind', 'signature'), name='mappings_differ'),
        ),
        migrations.AddIndex(
            model_name='outage',
            index=models.Index(fields=['facility', 'start'], name='beacons_out_facilit_4f7d66_idx'),
        ),
        migrations.AddIndex(
            model_name='segment',
            index=models.Index(fields=['facility', 'hour'], name='beacons_seg_facilit_cddc07_idx'),
        ),
        migrations.AddIndex(
            model_name='segment',
            index=models.Index(fields=['device', 'hour'], name='beacons_seg_device_d31786_idx'),
        ),
        migrations.AddIndex(
            model_name='segment',
            index=models.Index(condition=models.Q(('settled', False)), fields=['facility', 'hour'], name='unsettled'),
        ),
        migrations.AddIndex(
            model_name='batch',
            index=models.Index(fields=['facility', 'received_ms'], name='beacons_bat_facilit_031ca0_idx'),
        ),
        migrations.AddConstraint(
            model_name='stranger',
            constraint=models.UniqueConstraint(fields=('facility', 'fixed', 'code', 'address'), name='strangers_differ'),
        ),
        migrations.AddIndex(
            model_name='subject',
            index=models.Index(fields=['facility', 'kind'], name='beacons_sub_facilit_ea275d_idx'),
        ),
        migrations.AddConstraint(
            model_name='subject',
            constraint=models.UniqueConstraint(fields=('facility', 'code'), name='subject_codes_differ'),
        ),
        migrations.AddConstraint(
            model_name='device',
            constraint=models.UniqueConstraint(fields=('facility', 'key', 'fixed'), name='device_keys_differ'),
        ),
    ]
