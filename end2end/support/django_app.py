"""Django REST Framework with each stock paginator and a session login. Its arguments are the port and the database."""

import os
import sys

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="for-tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions", "rest_framework"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[2]}},
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    STATIC_URL="/static/",
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "PAGE_SIZE": 50,
    },
)
django.setup()

# These need the settings above.
from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, models  # noqa: E402
from django.urls import include, path  # noqa: E402
from rest_framework import decorators, pagination, response, routers, serializers, viewsets  # noqa: E402


class Message(models.Model):
    topic = models.TextField()
    status = models.TextField(default="dead")
    last_error = models.TextField()
    payload = models.JSONField()
    deliveries = models.IntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    failed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "shop"


class MessageSerializer(serializers.ModelSerializer):
    class Meta:
        model = Message
        fields = "__all__"


class Messages(viewsets.ModelViewSet):
    serializer_class = MessageSerializer

    def get_queryset(self):
        messages = Message.objects.order_by("-id")
        return messages.filter(status="dead") if self.action == "list" else messages

    @decorators.action(detail=True, methods=["post"])
    def retry(self, request, pk):
        Message.objects.filter(pk=pk).update(status="delivered", deliveries=models.F("deliveries") + 1)
        return response.Response(status=202)


router = routers.SimpleRouter()
for name in ["PageNumber", "LimitOffset", "Cursor"]:
    viewset = type(name, (Messages,), {"pagination_class": getattr(pagination, f"{name}Pagination")})
    router.register(name, viewset, basename=name)
urlpatterns = [path("api/", include(router.urls)), path("", include("rest_framework.urls"))]

call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Message)
User.objects.create_user("sam", password="for-tests")
for n in range(1, int(os.environ["COUNT"]) + 1):
    error = f"Timed out after {n} ms" if n % 10 else f"Order {n} has no address"
    Message.objects.create(topic="orders", last_error=error, payload={"order": n})
call_command("runserver", f"127.0.0.1:{sys.argv[1]}", "--noreload", "--skip-checks")
