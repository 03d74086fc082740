"""What gem5 runs for `cycleprof record`. Its one argument is a plan, in JSON."""

import json
import os
import runpy
import sys
import traceback
from typing import Any, Dict, List, NoReturn

import m5  # type: ignore[import]
from m5 import objects

Plan = Dict[str, Any]
CLOCK_HZ = 2_000_000_000
# A trace that starts early is read as the whole run, with its cycles counted from 0.
LATE_CYCLE = 4_000
COUNTED = "cycleprof counted its instructions"


def refuse(message: str) -> NoReturn:
    print(f"fatal: {message}", file=sys.stderr, flush=True)
    sys.exit(1)  # gem5 aborts if this is given text.


def make_cache(shape: Plan, misses_in_flight: int) -> Any:
    return objects.Cache(
        size=f"{shape['size']}B",
        assoc=shape["ways"],
        tag_latency=shape["latency"],
        data_latency=shape["latency"],
        response_latency=shape["latency"],
        mshrs=misses_in_flight,
        tgts_per_mshr=16,
    )


def make_cpu(plan: Plan, model: str, **parameters: Any) -> Any:
    kind = getattr(objects, plan["isa"] + model, None)
    if kind is None:
        target = plan["isa"].upper()
        refuse(f"This gem5 is not built for {target}. Use build/{target}/gem5.opt, version 22+.")
    cpu = kind(cpu_id=0, **parameters)
    if plan["isa"] == "Riscv" and not plan["is_64_bit"]:
        cpu.isa = [objects.RiscvISA(riscv_type="RV32")]
    return cpu


def attach_memory(system: Any, cpu: Any, plan: Plan) -> None:
    """The caches are named after `system.cpu`, and serve whichever CPU runs."""
    machine = plan["machine"]
    system.cpu.dcache = make_cache(machine["l1d"], 8)
    system.cpu.icache = make_cache(machine["l1i"], 4)
    system.l2 = make_cache(machine["l2"], 24)
    system.l2_bus = objects.L2XBar()
    system.memory_bus = objects.SystemXBar()
    system.memory = objects.SimpleMemory(
        range=system.mem_ranges[0], latency=f"{machine['memory_latency'] * 10**12 // CLOCK_HZ}ps"
    )
    for cache, port in (("dcache", "dcache_port"), ("icache", "icache_port")):
        getattr(system.cpu, cache).cpu_side = getattr(cpu, port)
        getattr(system.cpu, cache).mem_side = system.l2_bus.cpu_side_ports
    # No process uses the page-table walkers, but a CPU can take over only ports that are connected.
    cpu.mmu.connectWalkerPorts(system.l2_bus.cpu_side_ports, system.l2_bus.cpu_side_ports)
    system.l2.cpu_side = system.l2_bus.mem_side_ports
    for requester in (system.l2.mem_side, system.system_port):
        system.memory_bus.cpu_side_ports = requester
    system.memory.port = system.memory_bus.mem_side_ports
    cpu.createInterruptController()
    if plan["isa"] == "X86":
        controller = cpu.interrupts[0]
        controller.int_requestor = system.memory_bus.cpu_side_ports
        controller.int_responder = system.memory_bus.mem_side_ports
        controller.pio = system.memory_bus.mem_side_ports


def make_system(plan: Plan, starts_untimed: bool) -> Any:
    system = objects.System(
        clk_domain=objects.SrcClockDomain(
            clock=f"{CLOCK_HZ}Hz", voltage_domain=objects.VoltageDomain()
        ),
        mem_mode="atomic" if starts_untimed else "timing",
        mem_ranges=[objects.AddrRange("8GiB")],
        mmap_using_noreserve=True,
        cache_line_size=plan["machine"]["line"],
    )
    system.workload = objects.SEWorkload.init_compatible(plan["command"][0])
    system.cpu = first = make_cpu(plan, "O3CPU", switched_out=starts_untimed)
    system.cpu.workload = [objects.Process()]
    system.cpu.createThreads()
    if starts_untimed:
        system.fast_cpu = first = make_cpu(plan, "AtomicSimpleCPU")
        slowdown = 1 + LATE_CYCLE // (plan["skip"] + plan["warm_up"])
        first.clk_domain = objects.DerivedClockDomain(
            clk_domain=system.clk_domain, clk_divider=slowdown
        )
        first.workload, first.isa = system.cpu.workload, system.cpu.isa
        first.createThreads()
        if plan["warm_up"]:
            first.branchPred = system.cpu.branchPred
    attach_memory(system, first, plan)
    return system


def set_parameter(root: Any, key: str, value: str) -> None:
    path, _, name = key.rpartition(".")
    owners = [it for it in root.descendants() if it.path() == path]
    if not owners or name not in owners[0]._params:
        refuse(f"--set {key}: the machine has no such parameter. A config.ini lists them all.")
    setattr(owners[0], name, value)


def apply_plan(root: Any, plan: Plan) -> None:
    """Makes any script's machine run the plan's program, with its changes and its limit."""
    for part in list(root.descendants()):
        part.adoptOrphanParams()
    parts: List[Any] = list(root.descendants())
    processes = [it for it in parts if isinstance(it, objects.Process)]
    if len(processes) != 1:
        refuse(f"cycleprof records one Process, and the script makes {len(processes)}.")
    process = processes[0]
    process.executable, process.cmd, process.cwd = plan["command"][0], plan["command"], os.getcwd()
    process.output, process.errout = plan["output"], plan["errors"]
    for key, value in plan["parameters"]:
        set_parameter(root, key, value)
    cpus = [it for it in parts if isinstance(it, objects.BaseCPU)]
    for cpu in [it for it in cpus if it.switched_out] or cpus:
        if plan["limit"]:
            cpu.max_insts_any_thread = plan["limit"]


def watch_gem5(plan: Plan) -> None:
    """A script builds its machine with `instantiate`. Since version 25.1, the standard library
    takes that function's steps itself."""
    simulate, applied = m5.simulate, False

    def as_planned(build: Any) -> Any:
        def plan_and_build(*arguments: Any, **options: Any) -> Any:
            nonlocal applied
            if not applied:
                apply_plan(objects.Root.getInstance(), plan)
            applied = True
            return build(*arguments, **options)

        return plan_and_build

    def simulate_and_tell(*arguments: Any, **options: Any) -> Any:
        if not applied:
            refuse("The script built its machine in a way that cycleprof cannot give the program.")
        event = simulate(*arguments, **options)
        with open(plan["outcome"], "w", encoding="utf-8") as outcome:
            json.dump({"cause": event.getCause(), "code": event.getCode()}, outcome)
        return event

    m5.instantiate, m5.simulate = as_planned(m5.instantiate), simulate_and_tell
    steps: Any = sys.modules.get("m5.simulate")
    if hasattr(steps, "_fix_all_objects"):
        steps._fix_all_objects = as_planned(steps._fix_all_objects)


def run_untimed(system: Any, instructions: int) -> bool:
    """Returns whether the program is still running."""
    if instructions:
        system.fast_cpu.scheduleInstStop(0, instructions, COUNTED)
    return not instructions or m5.simulate().getCause() == COUNTED


def run_own_machine(plan: Plan) -> None:
    starts_untimed = bool(plan["skip"] or plan["warm_up"])
    system = make_system(plan, starts_untimed)
    objects.Root(full_system=False, system=system)
    m5.trace.disable()
    m5.instantiate()
    if starts_untimed:
        if not run_untimed(system, plan["skip"]):
            return
        m5.memWriteback(system)
        m5.memInvalidate(system)
        if not run_untimed(system, plan["warm_up"]):
            return
        m5.switchCpus(system, [(system.fast_cpu, system.cpu)])
        m5.stats.reset()
    m5.trace.enable()
    print("The simulation ended:", m5.simulate().getCause())


def run_script(plan: Plan) -> None:
    sys.argv = [plan["script"], *(plan["script_arguments"] or plan["command"])]
    sys.path[0] = os.path.dirname(os.path.abspath(plan["script"]))
    runpy.run_path(plan["script"], run_name="__m5_main__")


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    watch_gem5(plan)
    try:
        (run_script if plan["script"] else run_own_machine)(plan)
    except Exception as error:
        # gem5 would end its own report with the stack, and the cause would be lost above it.
        traceback.print_exc()
        refuse(f"{type(error).__name__}: {'. '.join(str(error).strip().splitlines())}")


main()
