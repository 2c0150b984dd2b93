"""Time each finance engine, as a whole process, on generated tables.

python benchmarks/finance_scale.py [--rows 100000] [--xlsx] [--out .xlsx] [ENGINE...]
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import xlsxwriter

START = date(2027, 3, 1)


def tables(engine, rows, rng):
    """Each table's name, header and rows, and then the command's options."""

    def money(scale=1):
        return round(rng.lognormvariate(7, 1.3) * scale + 1, 2)

    def day(first, last):
        return START + timedelta(rng.randint(first, last))

    def month(n):
        return f"{2023 + n // 12}-{n % 12 + 1:02}"

    every = range(rows)
    if engine == "variance":
        kinds = ("Revenue", "COGS", "Opex")
        lines = [("2027-03", f"D{n % 50}", f"A{n}", kinds[n % 3], money(), money()) for n in every]
        return {"lines": ("period,department,account,category,actual,budget", lines)}, []
    if engine == "cash":
        spans = {"sales": (-90, -1), "ap": (-9, 99), "payroll": (0, 99), "outflows": (0, 99)}
        flows = {
            name: (
                "id,date,vendor,amount",
                [(n, day(*span), f"V{n % 500}", money()) for n in every[::4]],
            )
            for name, span in spans.items()
        }
        return flows, ["--as-of", str(START), "--opening-cash", "1000000"]
    if engine in ("saas", "impact"):
        each = rows // 25
        lines = [(month(n // each), f"C{n % each + n // each * 20}", money()) for n in every]
        change = ["--price-change", "5%"] * (engine == "impact")
        return {"history": ("month,customer,mrr", lines)}, change
    if engine == "board":
        lines = [(f"Revenue {n // 40}", month(n % 40), money(), money(), "USD") for n in every]
        return {"metrics": ("metric,period,actual,plan,unit", lines)}, []
    if engine == "payables":
        lines = [(f"I{n}", f"V{n % 900}", day(-120, 30), money(), "USD", "Open") for n in every]
        cash = f"{sum(line[3] for line in lines) * 0.4:.2f}"
        header = "invoice,vendor,due date,amount,currency,status"
        return {"invoices": (header, lines)}, ["--as-of", str(START), "--cash", cash]
    if engine == "kpi":
        lines = [(month(n % 25), f"S{n // 25}", money(), money(9), money(), money()) for n in every]
        return {"actuals": ("month,segment,mrr,revenue,cogs,opex", lines)}, []
    lines = [(n, day(1, 3650), money()) for n in every[1:]] + [(0, START, -1000 * rows)]
    return {"flows": ("id,date,amount", lines)}, ["--discount-rate", "10%"]


def save(path, header, rows):
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([header.split(","), *rows]):
            sheet.write_row(number, 0, row)


def generate(engine, arguments, folder):
    named, options = tables(engine, arguments.rows, random.Random(0))
    suffix = ".xlsx" if arguments.xlsx else ".csv"
    for name, (header, rows) in named.items():
        save(folder / f"{name}{suffix}", header, rows)
    return options


def measure(engine, arguments, folder):
    # A child's peak memory starts at its parent's, so the tables are made in another process.
    with ProcessPoolExecutor(1) as pool:
        options = pool.submit(generate, engine, arguments, folder).result()
    if arguments.out:
        options += ["--out", str(folder / f"result{arguments.out}")]
    command = [sys.executable, "-m", "dissensus", "finance", engine, folder, "--json", *options]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    assert status == 0
    gaps = [f["remark"] for f in json.loads(printed)["figures"] if f["name"] == "optimality_gap"]
    print(f"{engine:10}{wall:6.1f} s{cpu:6.1f} s CPU{usage.ru_maxrss / 1024:6.0f} MB ", *gaps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--xlsx", action="store_true", help="read workbooks, not CSV")
    parser.add_argument("--out", help="also write a result with this extension")
    arguments = parser.parse_args()
    everything = ["variance", "cash", "saas", "board", "payables", "impact", "kpi", "committee"]
    for engine in arguments.engines or everything:
        with tempfile.TemporaryDirectory() as folder:
            measure(engine, arguments, Path(folder))
