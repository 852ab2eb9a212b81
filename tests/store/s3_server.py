"""moto's S3 on 127.0.0.1, at the port given."""

import sys
import threading

from moto.server import create_backend_app
from werkzeug.serving import run_simple

s3, turn = create_backend_app("s3"), threading.Lock()


def one_at_a_time(environ, start_response):
    # S3 tests a condition and writes in one step; moto's threads could come in between.
    with turn:
        return list(s3(environ, start_response))


if __name__ == "__main__":
    run_simple("127.0.0.1", int(sys.argv[1]), one_at_a_time, threaded=True)
