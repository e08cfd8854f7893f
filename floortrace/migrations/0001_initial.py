import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='DiskUse',
            fields=[
                ('day', models.DateField(primary_key=True, serialize=False)),
                ('used_bytes', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='ServerSettings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('backups_kept', models.PositiveIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(365)])),
            ],
        ),
    ]
