"""Times notebook cells on the real kernel: one that shows a cached figure, and then each call at the usual size and at ten times that.

In an empty folder, after `laseflow notebook --setup`, with a Python that has jupyter_client.
"""
import pathlib
import statistics
import time

from jupyter_client.manager import run_kernel

WORKFLOW = """steps:
  device:   {{use: microring-array}}
  patterns: {{use: perlin-patterns, with: {{count: {shots}}}}}
  shots:    {{use: acquire, in: {{device: device, patterns: patterns}}}}
  modes:    {{use: preprocess, in: {{shots: shots}}}}
  fig:      {{use: plot-drift, in: {{data: modes}}}}
  digits:   {{use: load-images, with: {{file: digits-{size}.csv}}}}
"""
SWEEP = """steps:
  digits: {{use: load-images, with: {{file: tiny.csv}}}}
  split:  {{use: split-images, in: {{data: digits}}}}
  model:  {{use: optimise-transform, in: {{data: split}}, with: {{rows: 2, cols: 2, epochs: 1}}}}
  points: {{use: evaluate-transform, in: {{model: model, data: split}}, sweep: {{pump_noise: {{from: 0, to: 1, count: {points}}}}}}}
  table:  {{use: summarise, in: {{points: points}}}}
  fig:    {{use: plot-sweep, in: {{summaries: table}}}}
"""
CALLS = {  # of w and sweep, with every step cached
    "Show, a figure": 'w.Show("fig")',
    "Show, the shots": 'w.Show("shots")',
    "Show, the images": 'w.Show("digits")',
    "Browse, the shots": 'w.Run("shots").Browse("shots")',
    "Browse, the images": 'w.Run("digits").Browse("digits")',
    "Histogram, the spectra": 'notebook.Histogram(w.Run("shots").Floats("shots", "spectra"))',
    "Export, the shots": 'w.Run("shots").Export("shots", "shots.npz")',
    "Floats, the axis": 'w.Run("shots").Floats("shots", "axis")',
    "Matrix, the spectra": 'w.Run("shots").Matrix("shots", "spectra")',
    "Get, the shots": 'notebook.Get[steps.Shots](w.Run("shots"), "shots")',
    "Status": "w.Status()",
    "Graph": "w.Graph()",
    "Run, with a new report": 'check(os.RemoveAll("results")); w.Run()',
    "sweep: Show, its figure": 'sweep.Show("fig")',
    "sweep: Show, its points": 'sweep.Show("points")',
    "sweep: each point's Metric": 'run := sweep.Run(); for _, p := range run.Points("points") { run.Metric(p, "accuracy") }',
    "sweep: each point's Floats": 'run := sweep.Run(); for _, p := range run.Points("points") { run.Floats(p, "gaps") }',
    "sweep: Status": "sweep.Status()",
    "sweep: Graph": "sweep.Graph()",
    "sweep: Run, with a new report": 'check(os.RemoveAll("results")); sweep.Run()',
}
OWN_KIND = """type One struct{ X float64 }
func one(task.Context, task.None, task.None) (One, error) { return One{1}, nil }
var own = notebook.Kind("one", one)"""
DECLARATIONS = """import "syscall"

func check(err error) {
    if err != nil {
        panic(err)
    }
}

func printCost() {
    var usage syscall.Rusage
    check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
    fmt.Println(float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, usage.Maxrss/1000)
}"""


def execute(client, cell):
    """The seconds that a cell takes, and what it prints."""
    began, printed = time.perf_counter(), []
    reply = client.execute_interactive(cell, output_hook=lambda message: printed.append(message["content"].get("text", "")))
    assert reply["content"]["status"] == "ok", (cell, reply["content"], printed)
    return time.perf_counter() - began, "".join(printed)


def figure_cell(client):
    def seconds(mark):
        """A cell with another mark is compiled and linked again."""
        return execute(client, f'%%\nprintln("{mark}")\nnotebook.Open("zeromode").Show("fig-classification")')[0]

    seconds("fills the cache")
    print(f"a new cell:      {statistics.median(seconds(i) for i in range(9)):.2f} s")
    print(f"the same again:  {statistics.median(seconds(8) for _ in range(9)):.2f} s", flush=True)
    execute(client, OWN_KIND)
    print(f"a new cell after a kind of one's own: {statistics.median(seconds(i) for i in range(3)):.2f} s", flush=True)


def costs_of_calls(client, size):
    """Yields each call's CPU seconds and peak MB, less the compiling, for `size` times 7000 shots, 1797 images and 200 points.

    The kind that figure_cell has declared keeps the engine in the cell's process, whose cost is the one that is measured.
    """
    rows = pathlib.Path("digits.csv").read_text().splitlines(keepends=True)[1:]
    pathlib.Path(f"digits-{size}.csv").write_text("".join(rows * size))
    pathlib.Path(f"w{size}.yaml").write_text(WORKFLOW.format(shots=7000 * size, size=size))
    pathlib.Path(f"sweep{size}.yaml").write_text(SWEEP.format(points=200 * size))
    execute(client, f'var w = notebook.Open("w{size}")\nvar sweep = notebook.Open("sweep{size}")\n%%\nw.Run()\nsweep.Run()')
    for call in CALLS.values():
        yield min(tuple(map(float, execute(client, f"%%\n{call}\nprintCost()")[1].split())) for _ in range(3))


def main():
    with run_kernel(kernel_name="laseflow") as client:
        figure_cell(client)
        pathlib.Path("tiny.csv").write_text("".join(f"{i % 4},{i % 3},{i % 5},{i % 7},{i % 2}\n" for i in range(16)))
        execute(client, DECLARATIONS + '\n%%\nnotebook.Open("zeromode").Run("digits").Export("digits", "digits.csv", "images", "classes")')
        usual, larger = (list(costs_of_calls(client, size)) for size in (1, 10))
        print(f"\n{'call':32} {'CPU s':>6} {'10x':>6} {'MB':>6} {'10x':>6}")
        for name, (cpu, memory), (more_cpu, more_memory) in zip(CALLS, usual, larger):
            print(f"{name:32} {cpu:6.2f} {more_cpu:6.2f} {memory:6.0f} {more_memory:6.0f}")


main()
