// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Binding to the PCI device, and system sleep.
 *
 * The module takes a GPU only when told to: through driver_override, or through
 * the pci_id parameter. It has no device table that would make udev load it.
 */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <drm/drm_drv.h>

#include "binding.h"
#include "client.h"
#include "device.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static ushort pci_id;
module_param(pci_id, ushort, 0444);
MODULE_PARM_DESC(pci_id, "PCI device id of a GPU to take on loading, such as 0x5912");

static const struct file_operations file_operations = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.flush = cruller_client_flush,
	.release = drm_release,
	.unlocked_ioctl = cruller_ioctl,
	.mmap = cruller_client_mmap,
	.show_fdinfo = cruller_client_show,
	.llseek = noop_llseek,
#ifdef FOP_UNSIGNED_OFFSET
	.fop_flags = FOP_UNSIGNED_OFFSET,
#endif
};

static const struct drm_driver drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER,
	.name = DRM_CRULLER_NAME,
	.desc = "Compute on Intel Gen9 GPUs",
	.date = "0",
	.major = 1,
	.fops = &file_operations,
	.ioctls = cruller_ioctls,
	.num_ioctls = CRULLER_IOCTL_COUNT,
	.open = cruller_client_open,
	.postclose = cruller_client_postclose,
	.gem_create_object = cruller_buffer_allocate,
	.gem_prime_import = cruller_buffer_import,
};

static int claim_pci(struct cruller_device *device, struct pci_dev *pci)
{
	int error;

	if (pci_resource_len(pci, 0) < GEN9_BAR0_SIZE)
		return -ENXIO;
	error = pcim_enable_device(pci) ?:
		pcim_iomap_regions(pci, BIT(0), DRM_CRULLER_NAME) ?:
		dma_set_mask_and_coherent(&pci->dev, DMA_BIT_MASK(GEN9_DMA_BITS));
	if (error)
		return error;
	device->registers = pcim_iomap_table(pci)[0];
	dma_set_max_seg_size(&pci->dev, UINT_MAX);
	error = pci_alloc_irq_vectors(pci, 1, 1, PCI_IRQ_MSI);
	device->irq = error < 0 ? error : pci_irq_vector(pci, 0);
	return min(device->irq, 0);
}

/* Whatever the firmware or another driver has left running is stopped before it can use DMA. */
static int take_over(struct cruller_device *device)
{
	cruller_engine_set_interrupts(device, false);
	if (cruller_power_init(device))
		return -EIO;
	cruller_engine_freeze(device);
	if (cruller_engine_reset(device, true))
		return dev_err_probe(device->drm.dev, -EIO, "the GPU does not reset\n");
	pci_set_master(to_pci_dev(device->drm.dev));
	return 0;
}

static int start(struct cruller_device *device)
{
	int error = request_irq(device->irq, cruller_scheduler_interrupt, 0, DRM_CRULLER_NAME,
				device);

	if (!error)
		cruller_scheduler_start(device);
	return error;
}

static void stop(struct cruller_device *device)
{
	cruller_scheduler_stop(device, -ENODEV);
	free_irq(device->irq, device);
	cruller_client_close_all(device);
}

/* Bringing the GPU up, in order; it is taken down in reverse. */
static const struct stage {
	int (*init)(struct cruller_device *device);
	void (*fini)(struct cruller_device *device);
} stages[] = {
	{ take_over, cruller_power_fini },
	{ cruller_settings_read_fuses },
	{ cruller_ggtt_init, cruller_ggtt_fini },
	{ cruller_zeros_init, cruller_zeros_fini },
	{ cruller_golden_init, cruller_golden_fini },
	{ cruller_scheduler_init, cruller_scheduler_fini },
	{ start, stop },
};

static void take_down(struct cruller_device *device, unsigned int stage)
{
	while (stage--)
		if (stages[stage].fini)
			stages[stage].fini(device);
}

static int probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	const struct gen9_device *model = gen9_find_device(pci->device);
	struct cruller_device *device;
	unsigned int stage = 0;
	int error;

	if (pci->vendor != GEN9_PCI_VENDOR || !model) {
		pci_notice(pci, "not an Intel Gen9 GPU\n");
		return -ENODEV;
	}
	device = devm_drm_dev_alloc(&pci->dev, &drm_driver, struct cruller_device, drm);
	if (IS_ERR(device))
		return PTR_ERR(device);
	device->model = model;
	device->revision = pci->revision;
	init_rwsem(&device->attached);
	mutex_init(&device->clients_lock);
	INIT_LIST_HEAD(&device->clients);
	INIT_LIST_HEAD(&device->shares);
	pci_set_drvdata(pci, device);

	error = claim_pci(device, pci);
	while (!error && stage < ARRAY_SIZE(stages)) {
		error = stages[stage].init(device);
		stage += !error;
	}
	error = error ?: drm_dev_register(&device->drm, 0);
	if (error)
		take_down(device, stage);
	else
		drm_info(&device->drm, "%s, %u EUs\n", model->name, device->topology.eus);
	return error;
}

static void remove(struct pci_dev *pci)
{
	struct cruller_device *device = pci_get_drvdata(pci);

	/* drm_dev_unplug() would tear the status out of running processes. */
	drm_dev_unregister(&device->drm);
	take_down(device, ARRAY_SIZE(stages));
	drm_WARN_ON(&device->drm, !list_empty(&device->shares));
}

static int suspend(struct device *parent)
{
	struct cruller_device *device = dev_get_drvdata(parent);

	cruller_scheduler_stop(device, 0);
	cruller_power_fini(device);
	return 0;
}

static int resume(struct device *parent)
{
	struct cruller_device *device = dev_get_drvdata(parent);
	int error = take_over(device);

	if (error) {
		cruller_scheduler_stop(device, -EIO);
		return error;
	}
	cruller_ggtt_resume(device);
	cruller_scheduler_start(device);
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(sleep_operations, suspend, resume);

static struct pci_driver pci_driver = {
	.name = DRM_CRULLER_NAME,
	.probe = probe,
	.remove = remove,
	.driver.pm = pm_sleep_ptr(&sleep_operations),
};

static int __init register_driver(struct pci_driver *driver)
{
	int error = pci_register_driver(driver);

	if (!error && pci_id &&
	    pci_add_dynid(driver, GEN9_PCI_VENDOR, pci_id, PCI_ANY_ID, PCI_ANY_ID, 0, 0, 0))
		pr_err("cruller: cannot take the GPU %#x\n", pci_id);
	return error;
}
module_driver(pci_driver, register_driver, pci_unregister_driver);

MODULE_DESCRIPTION("Compute on Intel Gen9 GPUs");
MODULE_LICENSE("Dual MIT/GPL");
