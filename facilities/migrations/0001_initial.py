import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import facilities.models.facility
import facilities.models.members
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Facility',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True, validators=[django.core.validators.RegexValidator('\\A(?!\\.+\\Z)[^/\\\\\\x00-\\x1f]+\\Z', 'A name cannot hold a slash, nor be made only of dots.')])),
                ('type', models.CharField(choices=[('retail', 'Shop or mall'), ('care', 'Care home'), ('lab', 'Lab or factory')], max_length=10)),
                ('timezone', models.CharField(default='UTC', max_length=64, validators=[facilities.models.facility.validate_timezone])),
                ('simulated', models.BooleanField(default=False)),
                ('changed_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('layout_from', models.DateTimeField(blank=True, editable=False, null=True)),
            ],
            options={
                'verbose_name_plural': 'facilities',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Retention',
            fields=[
                ('facility', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='facilities.facility')),
                ('readings_days', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10000)])),
                ('positions_days', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10000)])),
                ('aggregates_days', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10000)])),
                ('trusted_s', models.BigIntegerField(default=0)),
                ('seen_s', models.BigIntegerField(default=0)),
                ('applied_on', models.DateField(null=True)),
                ('readings_from', models.DateField(null=True)),
                ('positions_from', models.DateField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Floor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('order', models.IntegerField(default=0)),
                ('width_m', models.FloatField(blank=True, null=True)),
                ('height_m', models.FloatField(blank=True, null=True)),
                ('plan', models.FileField(blank=True, upload_to='plans')),
                ('plan_box', models.JSONField(blank=True, null=True)),
                ('scale_known', models.BooleanField(default=True)),
                ('stretch', models.FloatField(default=1)),
                ('refitted_at', models.DateTimeField(blank=True, null=True)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='floors', to='facilities.facility')),
            ],
            options={
                'ordering': ['order', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Door',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('x_m', models.FloatField()),
                ('y_m', models.FloatField()),
                ('width_m', models.FloatField(default=0.9)),
                ('entrance', models.BooleanField(default=False)),
                ('floor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='doors', to='facilities.floor')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Area',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('kind', models.CharField(choices=[('room', 'Room'), ('open', 'Open area'), ('obstacle', 'Obstacle'), ('connector', 'Stairs or lift')], default='room', max_length=10)),
                ('category', models.CharField(blank=True, max_length=100)),
                ('link', models.CharField(blank=True, max_length=100)),
                ('geometry', models.JSONField(blank=True, null=True)),
                ('slots', models.JSONField(blank=True, null=True)),
                ('earlier', models.JSONField(blank=True, default=list)),
                ('added_at', models.DateTimeField(blank=True, null=True)),
                ('retired_at', models.DateTimeField(blank=True, null=True)),
                ('floor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='areas', to='facilities.floor')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Frame',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('topic', models.CharField(max_length=20)),
                ('stamp', models.BigIntegerField()),
                ('text', models.TextField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='frames', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('analyst', 'Analyst: sees only totals'), ('manager', "Manager: sees named people's movements"), ('admin', 'Administrator: sets the facility up')], max_length=10)),
                ('name', models.CharField(blank=True, max_length=150)),
                ('email', models.EmailField(blank=True, max_length=254)),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('made_by_token', models.BigIntegerField(editable=False, null=True)),
                ('expires_at', models.DateTimeField(default=facilities.models.members._expiry, editable=False)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='facilities.facility')),
                ('made_by', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('analyst', 'Analyst: sees only totals'), ('manager', "Manager: sees named people's movements"), ('admin', 'Administrator: sets the facility up')], max_length=10)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='facilities.facility')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='OffDuty',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('group', models.CharField(blank=True, max_length=100)),
                ('weekdays', models.JSONField()),
                ('start', models.TimeField()),
                ('end', models.TimeField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='off_duty_hours', to='facilities.facility')),
            ],
            options={
                'ordering': ['group', 'start', 'id'],
            },
        ),
        migrations.CreateModel(
            name='PrivateArea',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('area', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='private_areas', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='ErasedId',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('erased_at', models.DateTimeField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='erased_ids', to='facilities.facility')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('facility', 'digest'), name='erased_ids_differ')],
            },
        ),
        migrations.CreateModel(
            name='BlankSpan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.BigIntegerField(null=True)),
                ('device', models.BigIntegerField(null=True)),
                ('start_ms', models.BigIntegerField()),
                ('end_ms', models.BigIntegerField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='blank_spans', to='facilities.facility')),
            ],
            options={
                'indexes': [models.Index(fields=['facility', 'end_ms'], name='facilities__facilit_c2fbee_idx')],
            },
        ),
        migrations.CreateModel(
            name='AuditEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.CharField(max_length=200)),
                ('kind', models.CharField(choices=[('change', 'Change'), ('view', 'Look'), ('export', 'Export')], max_length=10)),
                ('what', models.TextField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='audit_events', to='facilities.facility')),
            ],
            options={
                'ordering': ['-time', '-id'],
                'indexes': [models.Index(fields=['facility', 'time'], name='facilities__facilit_43a33f_idx')],
            },
        ),
        migrations.AddConstraint(
            model_name='floor',
            constraint=models.UniqueConstraint(fields=('facility', 'name'), name='floor_names_differ'),
        ),
        migrations.AddConstraint(
            model_name='area',
            constraint=models.UniqueConstraint(condition=models.Q(('retired_at', None)), fields=('floor', 'name'), name='area_names_differ'),
        ),
        migrations.AddConstraint(
            model_name='frame',
            constraint=models.UniqueConstraint(fields=('facility', 'topic'), name='one_frame_a_topic'),
        ),
        migrations.AddConstraint(
            model_name='membership',
            constraint=models.UniqueConstraint(fields=('facility', 'user'), name='one_role_in_a_facility'),
        ),
    ]
