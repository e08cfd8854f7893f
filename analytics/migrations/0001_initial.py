import analytics.models.rules
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('beacons', '0001_initial'),
        ('facilities', '0001_initial'),
        ('localization', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='CareSettings',
            fields=[
                ('facility', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='facilities.facility')),
                ('forgotten_after_min', models.IntegerField(default=90, help_text='Such a stay is no visit unless someone confirms it, and its time is shown as unknown.', validators=[django.core.validators.MinValueValidator(10), django.core.validators.MaxValueValidator(1440)], verbose_name='A badge counts as forgotten after (minutes without walking)')),
            ],
        ),
        migrations.CreateModel(
            name='Rule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('enter', 'Someone or something enters'), ('leave', 'Someone or something leaves'), ('stay', 'Someone or something stays too long'), ('crowd', 'An area is crowded'), ('round', 'A round is overdue'), ('missing', 'An asset is missing'), ('device', 'A beacon or gateway is dead')], max_length=10)),
                ('enabled', models.BooleanField(default=True)),
                ('by_area', models.BooleanField(default=False, editable=False)),
                ('by_subject', models.BooleanField(default=False, editable=False)),
                ('subject_kind', models.CharField(blank=True, choices=[('staff', 'Staff'), ('visitor', 'Visitor'), ('trolley', 'Trolley'), ('asset', 'Asset'), ('reference', 'Reference tag')], max_length=10)),
                ('group', models.CharField(blank=True, max_length=100)),
                ('minutes', models.PositiveIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(10080)])),
                ('most', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)])),
                ('active_from', models.TimeField(blank=True, null=True)),
                ('active_until', models.TimeField(blank=True, null=True)),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('areas', models.ManyToManyField(blank=True, related_name='+', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rules', to='facilities.facility')),
                ('recipients', models.ManyToManyField(blank=True, related_name='+', to='facilities.membership')),
                ('subjects', models.ManyToManyField(blank=True, related_name='+', to='beacons.subject')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Trail',
            fields=[
                ('subject', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='beacons.subject')),
                ('time_s', models.BigIntegerField(db_index=True)),
                ('stays', models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('event', models.CharField(max_length=100)),
                ('title', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('enter', 'Someone or something enters'), ('leave', 'Someone or something leaves'), ('stay', 'Someone or something stays too long'), ('crowd', 'An area is crowded'), ('round', 'A round is overdue'), ('missing', 'An asset is missing'), ('device', 'A beacon or gateway is dead')], max_length=10)),
                ('message', models.TextField()),
                ('raised_at', models.DateTimeField()),
                ('ended_at', models.DateTimeField(null=True)),
                ('acknowledged_at', models.DateTimeField(null=True)),
                ('acknowledged_by', models.CharField(blank=True, max_length=200)),
                ('note', models.CharField(blank=True, max_length=500)),
                ('anchor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='beacons.anchor')),
                ('area', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='facilities.facility')),
                ('subject', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='beacons.subject')),
                ('rule', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='alerts', to='analytics.rule')),
            ],
            options={
                'ordering': ['-raised_at', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Offer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=100)),
                ('message', models.TextField(blank=True, max_length=1000)),
                ('linger_s', models.PositiveIntegerField(default=0, help_text='0 makes the offer on entering.', validators=[django.core.validators.MaxValueValidator(3600)], verbose_name='after lingering for (seconds)')),
                ('first_day', models.DateField(blank=True, null=True)),
                ('last_day', models.DateField(blank=True, null=True)),
                ('cap', models.PositiveIntegerField(default=1, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000)], verbose_name='at most (times for each shopper)')),
                ('cap_hours', models.PositiveIntegerField(default=24, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(8784)], verbose_name='in any (hours)')),
                ('active', models.BooleanField(default=True)),
                ('after_area', models.ForeignKey(blank=True, help_text='On the same trip.', null=True, on_delete=django.db.models.deletion.CASCADE, related_name='later_offers', to='facilities.area', verbose_name='only after having been in')),
                ('area', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='offers', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='offers', to='facilities.facility')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='OpeningHours',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('weekday', models.IntegerField(choices=[(0, 'Monday'), (1, 'Tuesday'), (2, 'Wednesday'), (3, 'Thursday'), (4, 'Friday'), (5, 'Saturday'), (6, 'Sunday')])),
                ('opens', models.TimeField()),
                ('closes', models.TimeField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='opening_hours', to='facilities.facility')),
            ],
            options={
                'ordering': ['weekday', 'opens'],
            },
        ),
        migrations.CreateModel(
            name='Resident',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='residents', to='facilities.facility')),
            ],
            options={
                'ordering': ['name', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Residence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.DateTimeField(verbose_name='Moved in')),
                ('end', models.DateTimeField(blank=True, null=True, verbose_name='Moved out')),
                ('area', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='residences', to='facilities.area', verbose_name='room')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='residences', to='facilities.facility')),
                ('resident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='residences', to='analytics.resident')),
            ],
            options={
                'ordering': ['start', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Absence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.DateTimeField(verbose_name='Left')),
                ('end', models.DateTimeField(blank=True, null=True, verbose_name='Back')),
                ('reason', models.CharField(blank=True, max_length=200)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='absences', to='facilities.facility')),
                ('resident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='absences', to='analytics.resident')),
            ],
            options={
                'verbose_name': 'time away',
                'ordering': ['start', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('every_min', models.IntegerField(default=120, validators=[django.core.validators.MinValueValidator(10), django.core.validators.MaxValueValidator(1440)], verbose_name='At least every (minutes)')),
                ('stay_s', models.IntegerField(default=60, validators=[django.core.validators.MinValueValidator(10), django.core.validators.MaxValueValidator(3600)], verbose_name='For at least (seconds)')),
                ('start', models.TimeField(blank=True, help_text='Leave both times empty for all day.', null=True, verbose_name='From')),
                ('end', models.TimeField(blank=True, null=True, verbose_name='Until')),
                ('group', models.CharField(blank=True, help_text='A group of staff; empty for all.', max_length=100, verbose_name='By')),
                ('first_day', models.DateField(blank=True, help_text='Earlier days are not judged.', null=True)),
                ('last_day', models.DateField(blank=True, null=True)),
                ('areas', models.ManyToManyField(related_name='rounds', to='facilities.area', verbose_name='rooms')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='facilities.facility')),
            ],
            options={
                'ordering': ['name', 'id'],
            },
        ),
        migrations.CreateModel(
            name='RuleState',
            fields=[
                ('rule', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='state', serialize=False, to='analytics.rule')),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='SalesCategory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('area', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sales_categories', to='facilities.facility')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='SalesDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('sales', models.BinaryField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.facility')),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sales_days', to='beacons.source')),
            ],
        ),
        migrations.CreateModel(
            name='Shift',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('start', models.TimeField(verbose_name='From')),
                ('end', models.TimeField(verbose_name='Until')),
                ('staff_on_duty', models.IntegerField(default=1, help_text='How many of those who do rounds work it. If fewer are heard, no round is called missed.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)])),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='shifts', to='facilities.facility')),
            ],
            options={
                'ordering': ['start', 'id'],
            },
        ),
        migrations.CreateModel(
            name='ShopDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('kind', models.CharField(choices=[('staff', 'Staff'), ('visitor', 'Visitor'), ('trolley', 'Trolley'), ('asset', 'Asset'), ('reference', 'Reference tag')], max_length=10)),
                ('count', models.IntegerField()),
                ('heard', models.BinaryField()),
                ('trips', models.BinaryField()),
                ('routes', models.BinaryField()),
                ('stops', models.BinaryField()),
                ('presence', models.BinaryField()),
                ('heat', models.BinaryField()),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='StaleShopDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='stale_shop_days', to='facilities.facility')),
            ],
        ),
        migrations.CreateModel(
            name='Visit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_s', models.BigIntegerField()),
                ('end_s', models.BigIntegerField()),
                ('lasting', models.SmallIntegerField(default=0)),
                ('confidence', models.FloatField()),
                ('area', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='visits', to='facilities.area')),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.facility')),
                ('model', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='localization.trainedmodel')),
                ('subject', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='beacons.subject')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('url', models.CharField(max_length=2000, verbose_name='address')),
                ('secret', models.CharField(default=analytics.models.rules._new_secret, editable=False, max_length=100)),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='webhooks', to='facilities.facility')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.AddField(
            model_name='rule',
            name='webhooks',
            field=models.ManyToManyField(blank=True, related_name='rules', to='analytics.webhook'),
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message_id', models.UUIDField(default=uuid.uuid4)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('sent', 'Sent'), ('failed', 'Failed')], default='waiting', max_length=10)),
                ('attempts', models.JSONField(default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('next_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('alert', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='analytics.alert')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='facilities.facility')),
                ('recipient', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.membership')),
                ('webhook', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='analytics.webhook')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Correction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('verdict', models.CharField(choices=[('confirmed', 'Confirmed'), ('corrected', 'Corrected'), ('added', 'Added'), ('rejected', 'Rejected')], max_length=10)),
                ('start', models.DateTimeField()),
                ('end', models.DateTimeField()),
                ('was_start', models.DateTimeField(blank=True, null=True)),
                ('was_end', models.DateTimeField(blank=True, null=True)),
                ('activity', models.CharField(blank=True, max_length=100, verbose_name='Care activity')),
                ('note', models.TextField(blank=True, max_length=2000)),
                ('teaches', models.BooleanField(default=True, help_text='Turn this off if the badge was not with them.', verbose_name='Learn from it')),
                ('author', models.CharField(blank=True, max_length=200)),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('area', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='corrections', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='corrections', to='facilities.facility')),
                ('label', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='correction', to='localization.label')),
                ('subject', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='corrections', to='beacons.subject')),
                ('was_area', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='facilities.area')),
                ('was_subject', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='beacons.subject')),
            ],
            options={
                'ordering': ['-id'],
                'indexes': [models.Index(fields=['facility', 'start'], name='analytics_c_facilit_3ec71f_idx')],
            },
        ),
        migrations.CreateModel(
            name='Doubt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_s', models.BigIntegerField()),
                ('end_s', models.BigIntegerField()),
                ('lasting', models.SmallIntegerField(default=0)),
                ('area', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='facilities.area')),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.facility')),
                ('model', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='localization.trainedmodel')),
                ('subject', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='beacons.subject')),
            ],
            options={
                'abstract': False,
                'indexes': [models.Index(fields=['facility', 'lasting', 'end_s'], name='doubt_by_time'), models.Index(fields=['subject', 'end_s'], name='doubt_by_subject')],
            },
        ),
        migrations.CreateModel(
            name='OfferMade',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time_s', models.BigIntegerField()),
                ('offer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='made', to='analytics.offer')),
                ('subject', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='beacons.subject')),
            ],
            options={
                'indexes': [models.Index(fields=['offer', 'time_s'], name='analytics_o_offer_i_556ed9_idx')],
            },
        ),
        migrations.CreateModel(
            name='Presence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_s', models.BigIntegerField()),
                ('end_s', models.BigIntegerField()),
                ('lasting', models.SmallIntegerField(default=0)),
                ('facility', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='facilities.facility')),
                ('model', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='localization.trainedmodel')),
                ('subject', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='beacons.subject')),
            ],
            options={
                'abstract': False,
                'indexes': [models.Index(fields=['facility', 'lasting', 'end_s'], name='presence_by_time'), models.Index(fields=['subject', 'end_s'], name='presence_by_subject')],
            },
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['facility', 'raised_at'], name='analytics_a_facilit_c9f7c1_idx'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('acknowledged_at', None)), fields=['facility'], name='new_alerts'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(fields=('rule', 'event'), name='one_alert_an_event'),
        ),
        migrations.AddConstraint(
            model_name='salescategory',
            constraint=models.UniqueConstraint(fields=('facility', 'name'), name='sales_categories_differ'),
        ),
        migrations.AddIndex(
            model_name='salesday',
            index=models.Index(fields=['facility', 'day'], name='analytics_s_facilit_f1376d_idx'),
        ),
        migrations.AddConstraint(
            model_name='shopday',
            constraint=models.UniqueConstraint(fields=('facility', 'kind', 'day'), name='one_shop_day'),
        ),
        migrations.AddIndex(
            model_name='visit',
            index=models.Index(fields=['facility', 'lasting', 'end_s'], name='visit_by_time'),
        ),
        migrations.AddIndex(
            model_name='visit',
            index=models.Index(fields=['subject', 'end_s'], name='visit_by_subject'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(condition=models.Q(('state', 'waiting')), fields=['next_at'], name='to_deliver'),
        ),
    ]
