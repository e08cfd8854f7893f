import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('beacons', '0001_initial'),
        ('facilities', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='LiveState',
            fields=[
                ('facility', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='facilities.facility')),
                ('time_s', models.BigIntegerField()),
                ('condition', models.JSONField(default=dict)),
                ('positions', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('improve', 'Improve accuracy'), ('compare', 'Comparison'), ('score', 'Test of one model'), ('spri', 'Samplers'), ('calibration', 'Calibration')], max_length=12)),
                ('report', models.JSONField()),
                ('outcome', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='evaluations', to='facilities.facility')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='RangingSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('pairs', models.JSONField()),
                ('count', models.IntegerField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='ranging_sets', to='facilities.facility')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Recording',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.DateTimeField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='recordings', to='facilities.facility')),
                ('subject', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='beacons.subject')),
            ],
        ),
        migrations.CreateModel(
            name='Scan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('x_m', models.FloatField(blank=True, null=True)),
                ('y_m', models.FloatField(blank=True, null=True)),
                ('rssi', models.JSONField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('area', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='%(class)ss', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.facility')),
                ('floor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.floor')),
                ('source', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='beacons.source')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='TrainedModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('method', models.CharField(max_length=50)),
                ('sampler', models.CharField(default='none', max_length=50)),
                ('settings', models.JSONField(default=dict)),
                ('file', models.FileField(upload_to='models')),
                ('trained_on', models.JSONField(default=dict)),
                ('scores', models.JSONField(default=dict)),
                ('tested', models.BooleanField(default=False)),
                ('held_back', models.BooleanField(default=False)),
                ('knows', models.JSONField(default=dict)),
                ('rescaled', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('layout_from', models.DateTimeField(null=True)),
                ('active', models.BooleanField(default=False)),
                ('activated_at', models.DateTimeField(null=True)),
                ('evaluation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='trained_models', to='localization.evaluation')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trained_models', to='facilities.facility')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='PositionBlock',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('hour', models.IntegerField()),
                ('count', models.IntegerField()),
                ('data', models.BinaryField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.facility')),
                ('subject', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='beacons.subject')),
                ('model', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='localization.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('x_m', models.FloatField(blank=True, null=True)),
                ('y_m', models.FloatField(blank=True, null=True)),
                ('start', models.DateTimeField()),
                ('end', models.DateTimeField(blank=True, null=True)),
                ('area', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='%(class)ss', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.facility')),
                ('floor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.floor')),
                ('source', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='beacons.source')),
                ('subject', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='beacons.subject')),
            ],
            options={
                'ordering': ['id'],
                'indexes': [models.Index(fields=['facility', 'start'], name='localizatio_facilit_17ae7f_idx')],
            },
        ),
        migrations.AddConstraint(
            model_name='trainedmodel',
            constraint=models.UniqueConstraint(condition=models.Q(('active', True)), fields=('facility',), name='one_active_model'),
        ),
        migrations.AddIndex(
            model_name='positionblock',
            index=models.Index(fields=['facility', 'hour'], name='localizatio_facilit_f80928_idx'),
        ),
        migrations.AddConstraint(
            model_name='positionblock',
            constraint=models.UniqueConstraint(fields=('subject', 'hour'), name='one_block_an_hour'),
        ),
    ]
