// A plugin for qemu-user that counts the instructions of a program with one thread, and prints their number.

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

// Debian does not package QEMU's header for plugins, so this declares what it needs of version 1.
struct qemu_plugin_tb;
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb* block, int operation, void* counter,
                                              uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void*), void* argument);
enum { add_to_counter = 0 };

int qemu_plugin_version = 1;

static uint64_t count;

static void on_translation(uint64_t id, struct qemu_plugin_tb* block) {
  qemu_plugin_register_vcpu_tb_exec_inline(block, add_to_counter, &count, qemu_plugin_tb_n_insns(block));
}

static void on_end(uint64_t id, void* argument) {
  fprintf(stderr, "host instructions: %" PRIu64 "\n", count);
}

int qemu_plugin_install(uint64_t id, const void* information, int argc, char** argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_atexit_cb(id, on_end, NULL);
  return 0;
}
