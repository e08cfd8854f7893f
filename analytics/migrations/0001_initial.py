import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('beacons', '0001_initial'),
        ('facilities', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Trail',
            fields=[
                ('subject', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='beacons.subject')),
                ('time_s', models.BigIntegerField(db_index=True)),
                ('stays', models.JSONField(default=dict)),
            ],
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
            name='StaleShopDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='stale_shop_days', to='facilities.facility')),
            ],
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
            name='SalesCategory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('area', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='facilities.area')),
                ('facility', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sales_categories', to='facilities.facility')),
            ],
            options={
                'ordering': ['name'],
                'constraints': [models.UniqueConstraint(fields=('facility', 'name'), name='sales_categories_differ')],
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
            options={
                'indexes': [models.Index(fields=['facility', 'day'], name='analytics_s_facilit_f1376d_idx')],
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
            options={
                'constraints': [models.UniqueConstraint(fields=('facility', 'kind', 'day'), name='one_shop_day')],
            },
        ),
    ]
