"""At a line of input it executes the interpreter that the line names, on this script."""
import os
import sys

print("ready", flush=True)
program = sys.stdin.readline().strip()
os.execv(program, [program, __file__])
