"""library_work.py NAME: spends its time in one part of the standard library."""
import json
import random
import re
import sys
import zlib

random.seed(1)
WORDS = ["".join(random.choice("abcdefgh") for _ in range(random.randint(2, 9))) for _ in range(20000)]
TEXT = " ".join(WORDS)
RECORDS = [{"id": n, "name": word, "score": n / 7.0, "tags": WORDS[n:n + 3]} for n, word in enumerate(WORDS[:3000])]


def with_json():
    json.loads(json.dumps(RECORDS))


def with_re():
    re.search(r"(\w+)x\d", TEXT)
    re.findall(r"\b[a-c]\w+h\b", TEXT)
    re.sub(r"a+b", "-", TEXT)


def with_zlib():
    zlib.decompress(zlib.compress(TEXT.encode()))


def with_sort():
    list(WORDS).sort()
    sorted(RECORDS, key=lambda record: record["name"])


def with_sqlite3():
    import sqlite3
    database = sqlite3.connect(":memory:")
    database.execute("create table t (id, name)")
    database.executemany("insert into t values (?, ?)", enumerate(WORDS))
    database.execute("select name, count(*) from t group by name").fetchall()
    database.close()


class Point(object):
    def __init__(self, x, y):
        self.x, self.y = x, y


def with_python():
    counts = {}
    for n, word in enumerate(WORDS):
        counts[word.upper()] = counts.get(word, 0) + len(word)
        point = Point(n * 0.5, n % 7)
        ",".join([str(n), "%s:%d" % (word, max(point.x, point.y))]).split(",")
    return sum(value * value for value in counts.values()), set(WORDS) & set(counts)


work = globals()["with_" + sys.argv[1]]
work()
print("ready")
sys.stdout.flush()
while True:
    work()
