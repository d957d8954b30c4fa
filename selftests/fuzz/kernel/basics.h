/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Types, arithmetic, byte order and memory. */
#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#undef __always_inline
#define __always_inline inline
#define __force
#define __user
#define __percpu
#define __counted_by(member)
#define __acquires(lock)
#define __releases(lock)
#define fallthrough __attribute__((fallthrough))
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#define WARN_ON(condition) assert(!(condition))

#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX (~0ULL)
#define SZ_512 512
#define SZ_1K (1 << 10)
#define SZ_16K (16 << 10)
#define SZ_32K (32 << 10)
#define SZ_128K (128 << 10)
#define SZ_1M (1 << 20)
#define SZ_4M (4 << 20)
#define SZ_256M (256 << 20)

#define BIT(number) (1UL << (number))
#define GENMASK(high, low) (BIT(high) - BIT(low) + BIT(high))
#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctzl(mask))
#define FIELD_PREP(mask, value) ((u64)(value) << __builtin_ctzl(mask) & (mask))
#define ALIGN(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
#define IS_ALIGNED(value, unit) ((value) % (unit) == 0)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define lower_32_bits(value) ((u32)(value))
#define upper_32_bits(value) ((u32)((u64)(value) >> 32))
#define roundup_pow_of_two(value) BIT(63 - __builtin_clzl(2UL * (value) - 1))
#define check_add_overflow __builtin_add_overflow

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)
#define UNIQUE PASTE(unique_, __COUNTER__)
#define CHOOSE(a, op, b, x, y) ({ __auto_type x = (a); __auto_type y = (b); x op y ? x : y; })
#define min(a, b) CHOOSE(a, <, b, UNIQUE, UNIQUE)
#define max(a, b) CHOOSE(a, >, b, UNIQUE, UNIQUE)
#define min3(a, b, c) min(a, min(b, c))
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)
#define swap(a, b) ({ __auto_type was = (a); (a) = (b); (b) = was; })

#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define struct_size_t(type, member, count) (sizeof(type) + (count) * sizeof(*((type *)0)->member))
#define DEFINE_RAW_FLEX(type, name, member, count) \
	u64 name##_room[offsetof(type, member[count]) / sizeof(u64)]; \
	type *name = (type *)name##_room

#define cpu_to_be32 htobe32
#define cpu_to_be64 htobe64
#define cpu_to_le32 htole32
#define be16_to_cpu be16toh
#define be32_to_cpu be32toh

#define get_unaligned(pointer) \
	({ typeof(*(pointer) + 0) word; memcpy(&word, (void *)(pointer), sizeof(word)); word; })

#define UNALIGNED(bits) \
static inline u##bits get_unaligned_be##bits(const void *from) \
{ \
	u##bits value; \
	memcpy(&value, from, sizeof(value)); \
	return be##bits##toh(value); \
} \
static inline void put_unaligned_be##bits(u##bits value, void *to) \
{ \
	value = htobe##bits(value); \
	memcpy(to, &value, sizeof(value)); \
}

UNALIGNED(16)
UNALIGNED(32)
UNALIGNED(64)

extern bool out_of_memory;

#define kmalloc(size, flags) (out_of_memory ? NULL : malloc(size))
#define kzalloc(size, flags) (out_of_memory ? NULL : calloc(1, size))
#define kvmalloc kmalloc
#define kmalloc_size_roundup(size) (size)
#define memalloc_noio_save() 0
#define memalloc_noio_restore(flags) ((void)(flags))
#define kvmalloc_array(count, size, flags) malloc((size_t)(count) * (size))
#define krealloc_array(old, count, size, flags) realloc(old, (size_t)(count) * (size))
#define kfree free
#define kvfree free
#define kfree_rcu(object, member) free(object)

struct page;

#define page_address(page) ((void *)(page))
#define virt_to_head_page(address) ((uintptr_t)(address) / 4096)
#define offset_in_page(address) ((address) % 4096)
#define u64_to_user_ptr(address) ((void *)(address))

struct kvec {
	void *iov_base;
	size_t iov_len;
};

long copy_to_user_nofault(void *to, const void *from, size_t size);
#define copy_from_user_nofault copy_to_user_nofault

u32 crc32c(u32 crc, const void *bytes, unsigned int size);
u32 get_random_u32(void);
