"""Threads of several kinds. The main one ends up spinning in C, with the GIL if the argument is 1."""
import json
import sys
import threading

import native

started = threading.Semaphore(0)
never = threading.Lock()
never.acquire()


def parked():
    started.release()
    never.acquire()


class Renamed(threading.Thread):
    def run(self):
        vars(self)  # from 3.11 this changes where its attributes are kept
        self.name = "renamed"
        parked()


workers = [threading.Thread(target=parked, name="worker-%d" % number) for number in range(3)] + [Renamed()]
for worker in workers:
    worker.start()
    started.acquire()
native.start_thread(None)
sys.stdout.write(json.dumps([worker.name for worker in workers]) + "\n")
sys.stdout.flush()
sys.stdin.readline()
native.stay("spinning", "spin", int(sys.argv[1]))
