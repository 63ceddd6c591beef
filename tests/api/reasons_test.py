"""With CRULLER_DEBUG=api, each error return prints its call, its code and the argument at fault.

Every entry point in ulib/api is called soundly, and then with each argument spoiled in turn. There
is no ICD loader in between, since it would answer some of these calls itself.
"""

import ctypes
import os
import re
from ctypes import c_char_p, c_int32, c_uint32, c_uint64
from pathlib import Path

import pytest

ULIB = Path(__file__).parents[2] / "ulib"
API = "".join(path.read_text() for path in sorted(ULIB.glob("api/*.c")))


def parameters_in(text):
    """Each one's declaration, by its name."""
    declarations = re.sub(r"void\(CL_CALLBACK \*(\w+)\)\(.*?\)", r"void *\1", text).split(",")
    return {re.findall(r"\w+", each)[-1].replace("indx", "index"): each for each in declarations}


CALLS = {name: (result, parameters_in(text)) for result, name, text in re.findall(
    r"(?m)^(?:EXPORTED )?(\w+) \*?(cl\w+)\(([^{;]*)\)\n{\n +API_CALL", API)}
CODES = {int(number): name for name, number in re.findall(
    r"#define (CL_\w+) +(-\d+)\n", Path("/usr/include/CL/cl.h").read_text())[::-1]}
SLOTS = list(dict.fromkeys(re.findall(
    r"(cl\w+);", Path("/usr/include/CL/cl_icd.h").read_text().split("struct _cl_icd_dispatch")[1])))
HANDLE = r"\s*cl_(\w+_id|context|command_queue|mem|program|kernel|event|sampler) \w+$"
SOURCE = b"kernel void scale(global int *values) {}"


def words(*values):
    return (c_uint64 * len(values))(*values)


class Driver:
    """Sound arguments, by the names of their parameters. Any other is 0."""

    def __init__(self):
        self.library = ctypes.CDLL(f"{os.environ['BUILD']}/lib/cruller/libcruller.so")
        self.library.clGetExtensionFunctionAddress.restype = c_uint64
        platform, device = words(0), words(0)
        self.library.clIcdGetPlatformIDsKHR(1, platform, None)
        self.table = ctypes.POINTER(c_uint64).from_address(platform[0])
        self.sound = sound = {"platform": platform[0], "device_type": 4, "errcode_ret": words(0)}
        self.call("clGetDeviceIDs", num_entries=1, devices=device)

        def let(names, value):
            sound.update(dict.fromkeys(names.split(), value))

        let("device in_device", device[0])
        let("devices device_list", device)
        let("num_entries num_devices num_events num_mem_objects num_svm_pointers "
            "num_input_programs count work_dim pattern_size", 1)
        let("size arg_size input_value_size", 8)
        let("image_width image_height image_depth", 4)
        let("ptr dst_ptr svm_ptr pattern fill_color param_value platforms host_timestamp "
            "device_timestamp suggested_local_work_size", (c_uint64 * 512)())
        let("src_ptr origin src_origin dst_origin buffer_origin host_origin", words(0, 0, 0))
        let("region global_work_size input_value", words(1, 1, 1))
        sound.update(param_value_size=4096, image_type=0x10f1, addressing_mode=0x1130,
                     filter_mode=0x1140, image_format=(c_uint32 * 2)(0x10b5, 0x10d2),
                     image_desc=words(0x10f1, 4, 4, *[0] * 6), kernel_name=c_char_p(b"scale"),
                     strings=(c_char_p * 1)(SOURCE), svm_pointers=words(4096),
                     buffer_create_type=0x1220, buffer_create_info=words(0, 4))
        let("context", self.call("clCreateContext"))
        let("command_queue", self.call("clCreateCommandQueue"))
        let("buffer memobj src_buffer", self.call("clCreateBuffer", size=64))
        let("dst_buffer", self.call("clCreateBuffer", size=64))
        let("image src_image", self.call("clCreateImage"))
        let("dst_image", self.call("clCreateImage"))
        let("sampler", self.call("clCreateSampler"))
        let("mem_objects arg_value", words(sound["buffer"]))
        let("program", self.call("clCreateProgramWithSource"))
        self.call("clBuildProgram")
        let("kernel source_kernel", self.call("clCreateKernel"))
        self.call("clSetKernelArg")
        let("event", self.call("clCreateUserEvent"))
        self.call("clSetUserEventStatus")
        let("event_list", words(sound["event"]))

    def call(self, name, **changes):
        result, parameters = CALLS[name]
        address = (self.table[SLOTS.index(name)] if name in SLOTS
                   else self.library.clGetExtensionFunctionAddress(name.encode()))
        function = ctypes.CFUNCTYPE(c_int32 if result == "cl_int" else c_uint64)(address)
        values = [changes.get(key, self.sound_value(key, text)) for key, text in parameters.items()]
        return function(*(c_uint64(v) if isinstance(v, int) else v for v in values))

    def sound_value(self, name, declaration):
        if re.search(r"\*(event|image_\w+_pitch)$", declaration):
            return words(0)
        return 0 if declaration.endswith("uint *num_devices") else self.sound.get(name, 0)

    def error_of(self, name, **changes):
        status = (c_int32 * 1)()
        result = self.call(name, errcode_ret=status, **changes)
        return result if CALLS[name][0] == "cl_int" else status[0]

    def spoiled(self, name, declaration):
        if re.match(HANDLE, declaration):
            return [0, self.sound["context" if name == "sampler" else "sampler"]]
        if re.search(r"[*\[]|pfn_", declaration) or re.match("num_|count", name):
            return [0]
        return [0, 2**64 - 1]


@pytest.fixture(scope="module")
def driver():
    os.environ.update(CRULLER_DEVICE="sim", CRULLER_DEBUG="api")
    return Driver()


def mentions(reason, parameters):
    return set(re.findall(r"\w+", reason)) & set(parameters)


def test_each_error_names_its_call_code_and_argument(driver, capfd):
    faults, seen = [], 0
    for name, (_, parameters) in CALLS.items():
        def attempt(suspects, **changes):
            nonlocal seen
            capfd.readouterr()
            error = driver.error_of(name, **changes)
            log = capfd.readouterr().err
            seen += bool(error)
            start = f"cruller: {name}: {CODES.get(error)}: "
            if error and not (log.startswith(start) and mentions(log[len(start):], suspects)):
                faults.append(f"{name} with {changes} gives {CODES[error]} and {log!r}")
            return error

        # A call that fails even so may blame any of its arguments.
        always_fails = not name.startswith("clRelease") and attempt(parameters)
        for key, declaration in parameters.items():
            for value in driver.spoiled(key, declaration) if key != "errcode_ret" else []:
                attempt(parameters if always_fails else [key], **{key: value})
    assert not faults, "\n".join(faults)
    assert len(CALLS) == API.count("API_CALL()") and seen > 400


def test_each_reason_in_the_source_names_a_parameter():
    """This covers the errors that one spoiled argument does not reach."""
    parameters = {name for _, names in CALLS.values() for name in names}
    text = API + "".join(path.read_text() for path in ULIB.glob("core/*.c"))
    reasons = re.findall(r'FAIL\(\s*CL_(?!OUT_OF|MEM_OBJECT_ALLOC)\w+,\s*("[^;]*)', text)
    assert len(reasons) > 100
    assert not [reason for reason in reasons if "%s" not in reason
                and not mentions(str(re.findall(r'".*"', reason)), parameters)]
    assert not re.findall(r"(?:return|[^=!]=|[?:]) CL_INVALID\w+", text)


def test_a_kernel_argument_is_named_as_in_its_source(driver, capfd):
    driver.call("clSetKernelArg", arg_size=2)
    assert capfd.readouterr().err == (
        "cruller: clSetKernelArg: CL_INVALID_ARG_SIZE: "
        "arg_size is 2, but argument 0 (values) of scale takes 8 bytes\n")
