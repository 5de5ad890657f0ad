from django.contrib.sessions.middleware import SessionMiddleware
from django.db import connection
from django.db.models.expressions import RawSQL
from django.http import HttpResponse
from django.urls import path
from django.utils.decorators import decorator_from_middleware

from .models import Author, Book

BOOKS = 500


def fill(request):
    with connection.schema_editor() as editor:
        editor.create_model(Author)
        editor.create_model(Book)
    authors = Author.objects.bulk_create(Author(name=f"author {number}") for number in range(BOOKS))
    Book.objects.bulk_create(Book(title="a title", author=author) for author in authors)
    return HttpResponse()


def slow(request):
    with connection.cursor() as cursor:
        cursor.execute("select pg_sleep(0.3)")  # line: slow
    return HttpResponse()


def books(request):
    lines = []
    for book in Book.objects.all():
        lines.append(f"{book.title} by {book.author.name}")  # line: books
    return HttpResponse("\n".join(lines))


@decorator_from_middleware(SessionMiddleware)
def hang(request):
    user = request.session.get("user", request.GET["user"])
    scheme, credentials = request.headers["Authorization"].split()
    found = Book.objects.select_related("author").filter(author__name=user).annotate(
        **{f"rank_{number}": RawSQL(f"length(title) + {number}", []) for number in range(12)})
    return HttpResponse(list(found.annotate(nap=RawSQL("pg_sleep(3600)", [])).order_by("title")))


urlpatterns = [path(view.__name__, view) for view in (fill, slow, books, hang)]
