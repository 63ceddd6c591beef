/* Chooses the GPU and its back end. The simulator is used only when CRULLER_DEVICE names it. */
#include "ulib/core/device.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ulib/backend/probe.h"
#include "ulib/core/compiler.h"
#include "ulib/core/debug.h"

struct _cl_platform_id the_platform = {{&dispatch_table, OBJECT_PLATFORM, 1}};
static struct _cl_device_id the_device;

static bool setting_is(const char *variable, const char *value)
{
    const char *setting = secure_getenv(variable);
    return setting && strcmp(setting, value) == 0;
}

static bool open_gpu(struct gpu *gpu, const struct backend *backend, const char *node)
{
    *gpu = (struct gpu){.backend = backend};
    struct backend_gpu *found = &gpu->found;
    snprintf(found->node, sizeof found->node, "%s", node);
    int error = backend->describe(found);
    gpu->model = error ? NULL : gen9_find_device(found->pci_id);
    if (!gpu->model) {
        debug_log(DEBUG_DEVICE | DEBUG_API, "the %s back end cannot use its GPU: %s", backend->name,
                  error ? strerror(-error) : probe_verdict_text(PROBE_UNSUPPORTED));
        return false;
    }
    if (!found->slices)
        found->slices = gpu->model->slices;
    if (!found->subslices)
        found->subslices = found->slices * gpu->model->subslices_per_slice;
    if (!found->eus)
        found->eus = found->subslices * gpu->model->eus_per_subslice;
    if (!found->timestamp_hz)
        found->timestamp_hz = gpu->model->timestamp_frequency;
    debug_log(DEBUG_DEVICE, "using GPU %#06x through %s", found->pci_id, backend->name);
    return true;
}

static bool find_gpu(struct gpu *gpu)
{
    const char *wanted = secure_getenv("CRULLER_DEVICE");
    if (setting_is("CRULLER_DEVICE", backend_sim.name))
        return open_gpu(gpu, &backend_sim, "");

    struct probe_gpu gpus[PROBE_MAX_GPUS];
    size_t count = probe_gpus("", gpus);
    for (const struct probe_gpu *probed = gpus; probed < gpus + count; probed++) {
        const struct backend *backend =
            strcmp(probed->driver, "i915") == 0 ? &backend_i915 : &backend_kmod;
        if (probed->verdict != PROBE_USABLE)
            debug_log(DEBUG_DEVICE | DEBUG_API, "GPU %#06x is not used: %s%s%s", probed->pci_id,
                      probe_verdict_text(probed->verdict), probed->open_error ? ": " : "",
                      probed->open_error ? strerror(probed->open_error) : "");
        else if (wanted && *wanted && strcmp(wanted, backend->name) != 0)
            debug_log(DEBUG_DEVICE | DEBUG_API, "GPU %#06x needs %s, but CRULLER_DEVICE is %s",
                      probed->pci_id, backend->name, wanted);
        else if (open_gpu(gpu, backend, probed->node))
            return true;
    }
    if (!count)
        debug_log(DEBUG_DEVICE | DEBUG_API, "no Intel GPU; CRULLER_DEVICE=sim simulates one");
    return false;
}

static void discover(void)
{
    cl_device_id device = &the_device;
    if (!find_gpu(&device->gpu))
        return;
    snprintf(device->name, sizeof device->name, "%s%s", device->gpu.model->name,
             device->gpu.backend == &backend_sim ? " (simulated)" : "");
    snprintf(device->driver_version, sizeof device->driver_version, CRULLER_VERSION ".%u",
             compiler_build_number());

    /* The GPU shares the host's memory, of which the system needs some too. */
    cl_ulong memory = (cl_ulong)sysconf(_SC_PHYS_PAGES) * (cl_ulong)sysconf(_SC_PAGESIZE);
    device->memory_size = memory / 5 * 4 & ~((1ull << 20) - 1);
    device->largest_allocation = device->memory_size / 2;

    uint32_t capabilities = device->gpu.found.capabilities;
    device->svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (capabilities & BACKEND_FINE_GRAINED)
        device->svm |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if ((capabilities & BACKEND_PAGING) && setting_is("CRULLER_SVM", "system"))
        device->svm |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    object_init(&device->object, OBJECT_DEVICE);
}

cl_device_id device_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return the_device.object.type == OBJECT_DEVICE ? &the_device : NULL;
}

cl_uint device_clock_mhz(cl_device_id device)
{
    unsigned long mhz = device->gpu.found.clock_mhz;
    char pattern[128], text[16];
    const char *node = strrchr(device->gpu.found.node, '/');
    snprintf(pattern, sizeof pattern, "/sys/class/drm%s/device/drm/card*/gt_max_freq_mhz",
             node ? node : "");
    glob_t paths;
    if (node && glob(pattern, 0, NULL, &paths) == 0) {
        FILE *file = fopen(paths.gl_pathv[0], "re");
        if (file && fgets(text, sizeof text, file))
            mhz = strtoul(text, NULL, 10);
        if (file)
            fclose(file);
        globfree(&paths);
    }
    return mhz ? (cl_uint)mhz : device->gpu.model->low_power ? 750 : 1150;
}
