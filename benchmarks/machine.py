"""What a kernel compiles to, and how near it comes to this machine's limits."""

import re
import time

import llvmlite.binding as llvm
import numba
import numpy as np
from mailboxes import print_table

from mailassist.embeddings.corpus import Corpus, CorpusBuilder, batches_read
from mailassist.embeddings.simd import (
    WIDTH,
    add_to,
    aligned_zeros,
    kernel,
    load,
    plus_scaled,
    prefetch,
    store,
)
from mailassist.progress import silent

_X86 = r"vfmadd\d+ps\s.*[yz]mm", r"vfmadd\d+ss\s"
_ARM = r"fmla(?:\s+v\d+)?\.4s", r"fmadd\s+s"
_HOST = llvm.get_process_triple()
TARGETS = {
    f"This CPU ({llvm.get_host_cpu_name()})": (
        _HOST,
        llvm.get_host_cpu_name(),
        _X86 if "x86" in _HOST else _ARM,
    ),
    "AVX2 (Haswell)": ("x86_64-unknown-linux-gnu", "haswell", _X86),
    "Arm (Apple M1)": ("arm64-apple-macosx", "apple-m1", _ARM),
    "Arm (any 64-bit)": ("aarch64-unknown-linux-gnu", "generic", _ARM),
}


def timed(train, *arguments, **options):
    """The result, the seconds on the clock, and the CPU seconds."""
    started, cpu_started = time.perf_counter(), time.process_time()
    result = train(*arguments, **options)
    return result, time.perf_counter() - started, time.process_time() - cpu_started


def corpus_of(sentences: list[list[str]], min_count: int) -> Corpus:
    builder = CorpusBuilder()
    for batch in batches_read(sentences, silent):
        builder.add([" ".join(sentence) for sentence in batch], max(map(len, batch)))
    return builder.finish(min_count, len(builder))


def print_instructions(learn) -> None:
    """Compiles a kernel that has already run for each target. Only this CPU's code is ever executed."""
    uncached = numba.jit(**learn.targetoptions)(learn.py_func)  # cached code cannot be inspected
    uncached.compile(learn.signatures[0])
    code = uncached.inspect_llvm(learn.signatures[0])
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    rows = []
    for name, (triple, cpu, patterns) in TARGETS.items():
        machine = llvm.Target.from_triple(triple).create_target_machine(cpu=cpu)
        module = llvm.parse_assembly(code)
        module.triple, module.data_layout = triple, str(machine.target_data)
        assembly = machine.emit_assembly(module)
        rows.append([name, *(len(re.findall(pattern, assembly)) for pattern in patterns)])
    print_table(["Generated code", "Vector multiply-adds", "Scalar multiply-adds"], rows)


@kernel
def _in_registers(matrix, rows):
    total = load(matrix, 0, 0, WIDTH)
    for _ in range(len(rows)):
        total = plus_scaled(total, 1e-9, total)
    store(matrix, 0, 0, total)


@kernel
def _in_memory(matrix, rows):
    change = load(matrix, 0, 0, WIDTH)
    for i in range(len(rows)):
        prefetch(matrix, rows[(i + 8) % len(rows)], 0, WIDTH)
        add_to(matrix, rows[i], 0, 1, change)


def _seconds_per_row(work, matrix_rows: int) -> float:
    matrix, rows = (
        aligned_zeros(matrix_rows, WIDTH),
        np.random.default_rng(0).integers(matrix_rows, size=1 << 20),
    )
    times = []
    for _ in range(5):
        started = time.thread_time()
        work(matrix, rows)
        times.append(time.thread_time() - started)
    return min(times) / len(rows)


def print_limits(seconds: float, multiplied: float, fetched: float, model_bytes: int) -> None:
    """For training that took `seconds` of one core.

    It did `multiplied` multiply-adds of WIDTH floats, and updated `fetched` scattered rows of that width.
    """
    floors = {
        "Its multiply-adds alone, in registers": multiplied * _seconds_per_row(_in_registers, 1),
        f"Updating its rows alone, scattered over {model_bytes >> 20} MB": fetched
        * _seconds_per_row(_in_memory, model_bytes // (4 * WIDTH)),
    }
    rows = [[name, f"{floor:.2f}", f"{floor / seconds:.0%}"] for name, floor in floors.items()]
    print_table(["Limit of one core", "Seconds", f"Share of the {seconds:.2f} s taken"], rows)
