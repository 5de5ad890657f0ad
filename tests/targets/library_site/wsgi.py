"""A Django site on PostgreSQL, for gunicorn. Its views have planted faults."""

import os

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

settings.configure(
    ROOT_URLCONF="library_site.views", INSTALLED_APPS=["library_site"], ALLOWED_HOSTS=["127.0.0.1"],
    SECRET_KEY="planted-signing-key", SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "library",
                           "PASSWORD": "planted-for-the-database", "HOST": "127.0.0.1",
                           "PORT": os.environ["DATABASE_PORT"]}})
django.setup()
application = WSGIHandler()
