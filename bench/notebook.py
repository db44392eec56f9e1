"""Times a notebook cell that shows a cached figure.

In an empty folder, after `laseflow notebook --setup`, with a Python that has jupyter_client.
"""
import statistics
import time

from jupyter_client.manager import run_kernel


def seconds(client, mark):
    """A cell with another mark is compiled and linked again."""
    began = time.perf_counter()
    cell = f'%%\nprintln("{mark}")\nnotebook.Open("zeromode").Show("fig-classification")'
    reply = client.execute_interactive(cell, output_hook=lambda _: None)
    assert reply["content"]["status"] == "ok", reply["content"]
    return time.perf_counter() - began


with run_kernel(kernel_name="laseflow") as client:
    seconds(client, "fills the cache")
    print(f"a new cell:      {statistics.median(seconds(client, i) for i in range(9)):.2f} s")
    print(f"the same again:  {statistics.median(seconds(client, 8) for _ in range(9)):.2f} s")
