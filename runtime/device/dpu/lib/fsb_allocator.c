// A free block's first word points at the next free one.
#include <alloc.h>
#include <atomic_bit.h>
#include <dpufault.h>
#include <stdint.h>

static ATOMIC_BIT_INIT(__fsb);

fsb_allocator_t fsb_alloc(unsigned int block_bytes, unsigned int blocks) {
  // A product of more than 30 bits could overflow the arithmetic, and would overflow WRAM long before.
  if (__builtin_clz(block_bytes | 8) + __builtin_clz(blocks | 1) < 34)
    __raise_fault(__FAULT_ALLOC_HEAP_FULL__);
  const unsigned int stride = block_bytes == 0 ? 8 : (block_bytes + 7) / 8 * 8;
  uint8_t* block = mem_alloc(stride * blocks + sizeof(void*));
  const fsb_allocator_t pool = (fsb_allocator_t)(block + stride * blocks);
  void** link = pool;
  for (; blocks != 0; --blocks, block += stride) {
    *link = block;
    link = (void**)block;
  }
  *link = NULL;
  return pool;
}

void* fsb_get(fsb_allocator_t pool) {
  ATOMIC_BIT_ACQUIRE(__fsb);
  void** const block = *pool;
  if (block != NULL) *pool = *block;
  ATOMIC_BIT_RELEASE(__fsb);
  return block;
}

void fsb_free(fsb_allocator_t pool, void* block) {
  ATOMIC_BIT_ACQUIRE(__fsb);
  *(void**)block = *pool;
  *pool = block;
  ATOMIC_BIT_RELEASE(__fsb);
}
