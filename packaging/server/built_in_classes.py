"""The plan classes that BOINC's scheduler has built in, as entries of plan_class_spec.xml.

The scheduler forgets its own classes once that file exists, so a new file must define them again.
"""
import re
from typing import Optional, Union

Rules = dict[str, Union[int, float, str]]

OPENCL_VENDORS = {"nvidia": "nvidia", "ati": "amd", "intel_gpu": "intel", "apple_gpu": "apple"}


def card(vendor: str, interface: str, speed: float, megabytes: int = 256, cpu_share: float = 0.01) -> Rules:
    return {"gpu_type": vendor, interface: 1, "min_gpu_ram_mb": megabytes, "gpu_ram_used_mb": megabytes,
            "cpu_frac": cpu_share, "gpu_peak_flops_scale": speed}


FIXED: dict[str, Rules] = {
    "mt": {"min_ncpus": 2, "max_threads": 64, "nthreads_cmdline": 1, "projected_flops_scale": 0.99},
    "nci": {"avg_ncpus": 0.01, "projected_flops_scale": 101},
    "sse3": {"cpu_feature": "pni", "projected_flops_scale": 1.1},
    "cuda": {**card("nvidia", "cuda", 0.2), "max_nvidia_compcap": 199, "min_driver_version": 17700},
    "cuda23": {**card("nvidia", "cuda", 0.21, 384), "max_nvidia_compcap": 199, "min_cuda_version": 2030,
               "min_driver_version": 19038},
    "cuda_fermi": {**card("nvidia", "cuda", 0.22, 384), "min_nvidia_compcap": 200, "min_cuda_version": 3000,
                   "min_driver_version": 19500},
    "ati": {**card("amd", "cal", 0.2), "need_amd_libs": 1, "min_driver_version": 10000000},
    "ati13amd": {**card("amd", "cal", 0.21), "need_amd_libs": 1, "min_driver_version": 10030000},
    "ati13ati": {**card("amd", "cal", 0.22), "need_ati_libs": 1, "min_driver_version": 10030186},
    "ati14": {**card("amd", "cal", 0.23), "need_ati_libs": 1, "min_driver_version": 10040000},
}

# The other classes are recognised by parts of their names. These are the names that projects commonly give them.
USUAL_NAMES = [*FIXED, "wsl",
               *(f"opencl_{vendor}{version}" for vendor in OPENCL_VENDORS
                 for version in ("", "_100", "_101", "_102", "_200", "_300")),
               *(f"vbox{bits}{more}" for bits in ("", "32", "64") for more in ("", "_mt", "_hwaccel", "_mt_hwaccel"))]


def opencl_rules(vendor: str, name: str) -> Rules:
    integrated = vendor.endswith("_gpu")
    rules = card(OPENCL_VENDORS[vendor], "opencl", 0.2 if integrated else 0.14, cpu_share=0.1 if integrated else 0.01)
    version = re.search(r"\d+$", name)
    return {**rules, "min_opencl_version": int(version[0]) if version else 0}


def vbox_rules(name: str) -> Rules:
    rules: Rules = {"virtualbox": 1, "min_vbox_version": 30200, "is64bit": int("64" in name),
                    "vm_accel_required": int("64" in name or "hwaccel" in name)}
    threads: Rules = {"max_threads": 1024, "nthreads_cmdline": 1, "projected_flops_scale": 0.99}
    return {**rules, **threads} if "mt" in name else rules


def rules_of(name: str) -> Optional[Rules]:
    """None for a class that the file cannot express, or that a project has compiled into its own scheduler."""
    for vendor in OPENCL_VENDORS:
        if name.startswith(f"opencl_{vendor}"):
            return opencl_rules(vendor, name)
    if name in FIXED:
        return FIXED[name]
    if "vbox" in name:
        return vbox_rules(name)
    return {} if "wsl" in name else None


def entry(name: str, rules: Rules) -> str:
    lines = "".join(f"        <{tag}>{value}</{tag}>\n" for tag, value in [("name", name), *rules.items()])
    return f"    <plan_class>\n{lines}    </plan_class>\n"
