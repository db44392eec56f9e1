#!/usr/bin/env python3
"""N trivial, independent steps in each workflow engine.

    engines.py write FOLDER N    writes workflow.yaml, Snakefile and dvc.yaml
    engines.py joblib N          runs them under joblib.Memory, in the working directory
"""
import pathlib
import sys


def step(seed):
    return [seed % 2, 0, 1, 1]


def write(folder, count):
    folder, steps = pathlib.Path(folder), range(count)
    (folder / "workflow.yaml").write_text("steps:\n" + "".join(
        f"  s{i}: {{use: perlin-patterns, with: {{count: 1, rows: 2, cols: 2, seed: {i}}}}}\n" for i in steps))
    (folder / "Snakefile").write_text(
        f'rule all:\n    input: expand("out/{{i}}.txt", i=range({count}))\n\n'
        'rule step:\n    output: "out/{i}.txt"\n    shell: "echo {wildcards.i} > {output}"\n')
    (folder / "dvc.yaml").write_text("stages:\n" + "".join(
        f"  s{i}: {{cmd: echo {i} > {i}.txt, deps: [Snakefile], outs: [{i}.txt]}}\n" for i in steps))


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(sys.argv[2], int(sys.argv[3]))
    else:
        import joblib

        cached = joblib.Memory("joblib-cache", verbose=0).cache(step)
        for i in range(int(sys.argv[2])):
            cached(i)
