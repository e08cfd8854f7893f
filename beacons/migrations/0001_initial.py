import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('facilities', '0001_initial'),
    ]

    operations = [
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
        migrations.CreateModel(
            name='Device',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fixed', models.BooleanField()),
                ('key', models.CharField(max_length=200)),
                ('code', models.CharField(max_length=200)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('erased_at', models.DateTimeField(blank=True, null=True)),
                ('anchor', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='devices', to='beacons.anchor')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='devices', to='facilities.facility')),
                ('subject', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='devices', to='beacons.subject')),
            ],
            options={
                'ordering': ['id'],
            },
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
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('ingest', 'Sends readings'), ('app', "Shoppers' app: sends visitors' readings"), ('admin', 'Reads and changes everything')], default='ingest', max_length=10)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('revoked_at', models.DateTimeField(blank=True, null=True)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='facilities.facility')),
                ('subject', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='beacons.subject')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.AddConstraint(
            model_name='anchor',
            constraint=models.UniqueConstraint(condition=models.Q(('retired_at', None)), fields=('facility', 'code'), name='anchor_codes_differ'),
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
