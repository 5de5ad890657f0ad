"""At a line of input its sleeping thread ends, and one that spins takes its place."""
import sys
import threading


def spin():
    while True:
        pass


done = threading.Event()
sleeper = threading.Thread(target=done.wait)
sleeper.start()
print("ready", flush=True)
sys.stdin.readline()
done.set()
sleeper.join()
threading.Thread(target=spin, daemon=True).start()
print("replaced", flush=True)
sys.stdin.readline()
