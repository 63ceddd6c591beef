// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Execlist submission, interrupts and reset, with no policy.
 *
 * A submission names one context, never the running one, so there are no lite
 * restores and no switches between the port's two elements. The status buffer
 * is read from registers: its copy in memory can trail the interrupt when an
 * IOMMU is on.
 */
#include "device.h"

#define INTERRUPTS (GEN9_INTERRUPT_USER | GEN9_INTERRUPT_CONTEXT_SWITCH | GEN9_INTERRUPT_ERROR | \
		    GEN9_INTERRUPT_PAGE_FAULT)
#define RESET_CATASTROPHIC_ERROR BIT(2)	/* in RESET_CONTROL; write 1 to clear */
#define FREEZE_TIMEOUT_US 100000
#define RESET_TIMEOUT_US 500000
#define TLB_TIMEOUT_US 500000

void cruller_engine_submit(struct cruller_device *device, u64 descriptor)
{
	cruller_write(device, RENDER(SUBMIT_PORT), 0);
	cruller_write(device, RENDER(SUBMIT_PORT), 0);
	cruller_write(device, RENDER(SUBMIT_PORT), upper_32_bits(descriptor));
	cruller_write(device, RENDER(SUBMIT_PORT), lower_32_bits(descriptor));
}

enum cruller_event cruller_engine_next_event(struct cruller_device *device)
{
	u32 written = cruller_read(device, RENDER(STATUS_POINTERS)) & 7;
	u32 status;

	if (written == device->last_status || written >= GEN9_STATUS_ENTRIES)
		return CRULLER_EVENT_NONE;
	device->last_status = (device->last_status + 1) % GEN9_STATUS_ENTRIES;
	status = cruller_read(device, RENDER(STATUS_BUFFER(device->last_status)));
	if (status & (GEN9_STATUS_IDLE_TO_ACTIVE | GEN9_STATUS_PREEMPTED))
		return CRULLER_EVENT_STARTED;
	return CRULLER_EVENT_COMPLETED;
}

/* Whether the render engine has met an absent entry of a PPGTT since the last call. */
bool cruller_engine_take_fault(struct cruller_device *device, u64 *address)
{
	u32 fault = cruller_read(device, GEN9_FAULT);
	u32 high;

	if (!(fault & GEN9_FAULT_VALID))
		return false;
	high = cruller_read(device, GEN9_FAULT_ADDRESS_HIGH);
	*address = ((u64)(high & 0xf) << 32 | cruller_read(device, GEN9_FAULT_ADDRESS_LOW))
		   << PAGE_SHIFT;
	cruller_write(device, GEN9_FAULT, fault & ~GEN9_FAULT_VALID);
	return !(high & GEN9_FAULT_IN_GGTT) && !(fault >> GEN9_FAULT_ENGINE_SHIFT & 7);
}

/* Whether the engine has stopped at an invalid command. It says so once for each reset. */
bool cruller_engine_take_error(struct cruller_device *device)
{
	u32 errors = cruller_read(device, RENDER(ERROR_IDENTITY)) & 0xffff;

	if (errors) {
		cruller_write(device, RENDER(ERROR_MASK), ~0u);
		cruller_write(device, RENDER(ERROR_IDENTITY), errors);
	}
	return errors;
}

u64 cruller_engine_timestamp(struct cruller_device *device)
{
	u32 high, low;

	do {
		high = cruller_read(device, RENDER(TIMESTAMP) + 4);
		low = cruller_read(device, RENDER(TIMESTAMP));
	} while (high != cruller_read(device, RENDER(TIMESTAMP) + 4));
	return (u64)high << 32 | low;
}

int cruller_engine_invalidate_tlb(struct cruller_device *device)
{
	cruller_write(device, GEN9_RENDER_TLB_INVALIDATE, 1);
	return cruller_await(device, GEN9_RENDER_TLB_INVALIDATE, 1, 0, TLB_TIMEOUT_US);
}

void cruller_engine_set_interrupts(struct cruller_device *device, bool enabled)
{
	unsigned int bank;

	cruller_write(device, GEN9_MASTER_INTERRUPT, 0);
	for (bank = 0; bank < GEN9_INTERRUPT_BANKS; bank++) {
		u32 wanted = enabled && bank == 0 ? INTERRUPTS : 0;

		cruller_write(device, GEN9_INTERRUPT_MASK(bank), ~0u);
		/* Each bit can queue two events. */
		cruller_write(device, GEN9_INTERRUPT_IDENTITY(bank), ~0u);
		cruller_write(device, GEN9_INTERRUPT_IDENTITY(bank), ~0u);
		cruller_write(device, GEN9_INTERRUPT_ENABLE(bank), wanted);
		cruller_write(device, GEN9_INTERRUPT_MASK(bank), ~wanted);
	}
	if (enabled)
		cruller_write(device, GEN9_MASTER_INTERRUPT, GEN9_MASTER_ENABLE);
	cruller_read(device, GEN9_MASTER_INTERRUPT);
}

/* Toggling the master bit makes anything that is still pending send a new message. */
u32 cruller_engine_take_interrupts(struct cruller_device *device)
{
	u32 pending;

	cruller_write(device, GEN9_MASTER_INTERRUPT, 0);
	pending = cruller_read(device, GEN9_INTERRUPT_IDENTITY(0));
	if (pending)
		cruller_write(device, GEN9_INTERRUPT_IDENTITY(0), pending);
	cruller_write(device, GEN9_MASTER_INTERRUPT, GEN9_MASTER_ENABLE);
	return pending;
}

/* Asks the engine to stand still for a reset. If it agrees, no context switch follows. */
bool cruller_engine_freeze(struct cruller_device *device)
{
	const u32 control = RENDER(RESET_CONTROL);

	if (cruller_read(device, control) & RESET_CATASTROPHIC_ERROR) {
		cruller_write(device, control, GEN9_MASKED_SET(RESET_CATASTROPHIC_ERROR));
		return !cruller_await(device, control, RESET_CATASTROPHIC_ERROR, 0,
				      FREEZE_TIMEOUT_US);
	}
	cruller_write(device, control, GEN9_MASKED_SET(GEN9_RESET_REQUEST));
	return !cruller_await(device, control, GEN9_RESET_READY, GEN9_RESET_READY,
			      FREEZE_TIMEOUT_US);
}

void cruller_engine_thaw(struct cruller_device *device)
{
	cruller_write(device, RENDER(RESET_CONTROL), GEN9_MASKED_CLEAR(GEN9_RESET_REQUEST));
}

/* Resets a frozen engine. Even a reset of the whole GPU spares the display. */
int cruller_engine_reset(struct cruller_device *device, bool whole_gpu)
{
	u32 domain = whole_gpu ? GEN9_RESET_FULL : GEN9_RESET_RENDER;
	int pass, error = 0;

	/* Kaby Lake can hang the machine if it is reset while it parses a batch. */
	cruller_write(device, RENDER(MI_MODE), GEN9_MASKED_SET(GEN9_MI_MODE_STOP));
	cruller_await(device, RENDER(MI_MODE), GEN9_MI_MODE_IDLE, GEN9_MI_MODE_IDLE, 1000);

	/* Registers may still be changing when the first reset is acknowledged. */
	for (pass = 0; pass < 2 && !error; pass++) {
		cruller_write(device, GEN9_RESET, domain);
		error = cruller_await(device, GEN9_RESET, domain, 0, RESET_TIMEOUT_US);
	}
	usleep_range(50, 100);
	cruller_engine_thaw(device);
	return error;
}

/* Brings the engine up after a reset. */
void cruller_engine_start(struct cruller_device *device)
{
	const u32 last = GEN9_STATUS_ENTRIES - 1;

	cruller_settings_apply(device);
	cruller_write(device, GEN9_FAULT, cruller_read(device, GEN9_FAULT) & ~GEN9_FAULT_VALID);

	cruller_write(device, RENDER(STATUS_MASK), ~0u);
	cruller_write(device, RENDER(STATUS_PAGE), device->status_page.node.start);
	cruller_write(device, RENDER(MODE), GEN9_MASKED_SET(GEN9_MODE_EXECLISTS));
	cruller_write(device, RENDER(MI_MODE), GEN9_MASKED_CLEAR(GEN9_MI_MODE_STOP));
	cruller_write(device, RENDER(STATUS_POINTERS), GEN9_MASKED(0xffff, last << 8 | last));
	device->last_status = last;

	/* A privilege violation only drops a command, so it needs no interrupt. */
	cruller_write(device, RENDER(ERROR_MASK), ~0u);
	cruller_write(device, RENDER(ERROR_IDENTITY), ~0u);
	cruller_write(device, RENDER(ERROR_MASK), ~GEN9_ERROR_INSTRUCTION);
	cruller_write(device, RENDER(INTERRUPT_MASK), ~INTERRUPTS);
	cruller_read(device, RENDER(INTERRUPT_MASK));
}
