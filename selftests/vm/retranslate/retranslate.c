// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The kernel patches itself through a temporary int3. If one emulated CPU translates
 * that code just as another takes the int3 out, QEMU keeps the old translation, and the
 * kernel dies of a breakpoint that is not there. Real CPUs do no such thing.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <asm/text-patching.h>

/* Any store drops the translation. This one changes nothing, even if it races with a patch. */
static void touch_code(u8 *code)
{
	unsigned long cr0 = native_read_cr0();

	/* write_cr0() refuses to lift write protection. */
	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*code) : "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "cc");
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code;

	if (kind != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*code) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	touch_code(code);
	regs->ip = (unsigned long)code;
	return NOTIFY_STOP;
}

static struct notifier_block notifier = { .notifier_call = on_trap };

static int __init retranslate_init(void)
{
	return register_die_notifier(&notifier);
}
module_init(retranslate_init);

MODULE_DESCRIPTION("Survives QEMU's stale translations of patched code");
MODULE_LICENSE("Dual BSD/GPL");
