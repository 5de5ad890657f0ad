"""A WSGI application that serves the file that a request names."""


def application(environ, start_response):
    with open(environ["PATH_INFO"], "rb") as file:
        start_response("200 OK", [])
        return [file.read()]
