from django.db import connection
from django.http import HttpResponse
from django.urls import path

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


urlpatterns = [path(view.__name__, view) for view in (fill, slow, books)]
