"""The Python half of the demo: Python calls C, which calls Python, which calls C."""

import ctypes
import queue
import sys
import threading

WORDS = [b"one", b"true", b"stack"]

tally = ctypes.CDLL(sys.argv[1])
Score = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_char_p)


class Scorer:
    def score(self, word: bytes) -> int:
        return self.in_python(word) + self.in_c(word)

    def in_python(self, word: bytes) -> int:
        return sum(byte * round for round in range(2000) for byte in word) % 100

    def in_c(self, word: bytes) -> int:
        return int(tally.stretch(word, ctypes.c_long(400_000))) % 100


def wait_for_jobs(jobs: "queue.Queue[str]") -> None:
    jobs.get()


def serve() -> None:
    words = (ctypes.c_char_p * len(WORDS))(*WORDS)
    score = Score(Scorer().score)
    print("ready", flush=True)
    while True:
        tally.tally_words(words, ctypes.c_long(len(WORDS)), score)


tally.allow_tracing()
for number in range(3):
    threading.Thread(target=wait_for_jobs, args=(queue.Queue(),), name=f"worker-{number}", daemon=True).start()
serve()
