"""Starts an ipykernel and prints its id. Runs each line of input, a JSON string, as a cell, and prints a line when the
cell has printed or ended."""

import json
import sys

from jupyter_client import KernelManager

directory = sys.argv[1]
manager = KernelManager(transport="ipc", ip=f"{directory}/socket", connection_file=f"{directory}/connection.json")
manager.start_kernel()  # which ends when we do
client = manager.blocking_client()
client.start_channels()
client.wait_for_ready()
print(manager.provisioner.pid, flush=True)
for line in sys.stdin:
    request = client.execute(json.loads(line))
    while True:
        message = client.get_iopub_msg()
        if message["parent_header"].get("msg_id") == request and (
                message["msg_type"] == "stream" or message["content"].get("execution_state") == "idle"):
            break
    print(flush=True)
