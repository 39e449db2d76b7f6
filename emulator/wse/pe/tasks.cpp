#include "tilevm/emulator/wse/pe/tasks.hpp"

#include "tilevm/emulator/wse/pe/checker.hpp"
#include "tilevm/emulator/wse/pe/ordering.hpp"
#include "tilevm/emulator/wse/pe/queues.hpp"

namespace tilevm::wse {
namespace {

// A control wavelet with this task id starts nothing, unless the program has bound the id.
constexpr unsigned no_control_task = 31;
constexpr std::size_t argument_registers = 8;

// Tells the race checker that the task comes after the stream that signals it. The main thread need not,
// since its tasks follow one another anyway.
void release_task(Tick& tick, Word id) {
  if (tick.stream != nullptr && tick.is_checked()) release(tick, sync::task(id));
}

bool check_id(Tick& tick, Word id) {
  if (id >= task_count) tick.fault("there is no task {}: ids go up to {}", id, task_count - 1);
  return id < task_count;
}

// The ids of the tasks that a wavelet at the head of its queue would start now.
std::uint64_t woken_by_wavelets(Tick& tick) {
  const Pe& pe = tick.pe;
  const std::uint64_t open = pe.tasks.take_wavelets & ~pe.tasks.blocked;
  std::uint64_t ids = 0;
  each_bit(pe.router.delivered, [&](unsigned colour) {
    const std::optional<unsigned> id = data_task_of(tick.chip(), pe, colour);
    if (!id || (open & bit_at(*id)) == 0 || (claimed_colours(pe) >> colour & 1) != 0) return;
    const Pipe& pipe = *pe.router.lanes[colour]->delivery;
    if (!pipe.front().control && (pe.tasks.take_data & bit_at(*id)) == 0) return;
    tick.pe.may_have_task = true;
    if (const unsigned delay = pipe.delay(tick.now))
      tick.again_at(tick.now + delay);
    else
      ids |= bit_at(*id);
  });
  return ids;
}

// Takes a wavelet and starts its task. A data wavelet starts the data task `id`, and a control wavelet the
// task that its high half names. Arguments go in r0 and r1.
void start_on_wavelet(Tick& tick, unsigned id) {
  Pe& pe = tick.pe;
  const bool by_queue = tick.chip().generation == 3;
  const unsigned colour = by_queue ? pe.queues.colours[id] : id;
  const Wavelet wavelet = take_wavelet(tick, colour, *pe.router.lanes[colour]->delivery);
  if (tick.is_checked()) [[unlikely]] {
    acquire(tick, sync::fabric);
    acquire(tick, sync::colour(colour));
  }
  if (!wavelet.control) {
    pe.registers[0] = wavelet.payload;
    pe.registers[1] = wavelet.payload >> 16;
    return enter_task(pe, pe.tasks.entries[id]);
  }

  // The wavelet that ends a message names no task.
  if (pe.router.carries_messages(colour)) return enter_task(pe, end_of_task);
  pe.registers[0] = wavelet.payload & 0xffff;
  const unsigned control_id = wavelet.payload >> 16 & (task_count - 1);
  const unsigned table = by_queue ? pe.queues.control_tables[id] : 0;
  if (const auto entry = pe.tasks.other_entries.find(table * task_count + control_id))
    return enter_task(pe, *entry);
  // The first table is also the table of local tasks.
  if (table == 0 && (pe.tasks.bound & bit_at(control_id)) != 0)
    return enter_task(pe, pe.tasks.entries[control_id]);
  if (control_id == no_control_task) return enter_task(pe, end_of_task);
  PendingDiagnostic& fault =
      tick.fault("control wavelet {:#010x} on colour {} names control task {}, which is not bound",
                 wavelet.payload, colour, control_id);
  fault.address.reset();
  fault.advice = "bind it with @bind_control_task, or have the wavelet's command skip the PE";
}

// Task 29 runs one handler at a time: a colour's for a teardown, or a queue's for a flush.
void start_handler(Pe& pe) {
  const unsigned which = std::countr_zero(pe.tasks.handlers_due);
  pe.tasks.handlers_due &= ~bit_at(which);
  if (which < colour_count) pe.tasks.torn_down &= ~(1U << which);
  // The program may have cleared the queue's flushed bit since the handler became due.
  const bool withdrawn = which >= colour_count && (pe.queues.flushed >> (which - colour_count) & 1) == 0;
  enter_task(pe, withdrawn ? end_of_task
                           : pe.tasks.other_entries.find(Tasks::first_handler + which).value_or(end_of_task));
}

void start_call(Tick& tick, const HostCall& call) {
  Pe& pe = tick.pe;
  pe.tasks.calls_taken = static_cast<std::uint32_t>(&call - tick.fabric.calls.data()) + 1;
  if (tick.is_checked()) acquire(tick, sync::host);
  pe.ready_at = tick.now + (call.is_memcpy_command ? tick.chip().launch_cycles(pe.x) : 0);
  pe.tasks.in_host_call = true;
  pe.tasks.host_served = true;
  pe.tasks.return_unblocks_host = call.return_unblocks;
  enter_task(pe, call.entries[pe.code->number]);
  std::copy_n(call.arguments.begin(), std::min(call.arguments.size(), argument_registers),
              pe.registers.begin());
  if (call.arguments.size() <= argument_registers) return;
  // The rest lie on the stack, the first of them highest, below a word for the callee's return address.
  for (std::size_t index = call.arguments.size(); index > argument_registers; --index) {
    const auto top = static_cast<std::uint16_t>(pe.registers[reg::stack_pointer]);
    if (tick.is_checked()) check_other_store(tick, top, 4);
    tick.store(top, 4, call.arguments[index - 1]);
    pe.registers[reg::stack_pointer] += 4;
  }
  pe.registers[reg::stack_pointer] += 4;
}

}  // namespace

void enter_task(Pe& pe, std::uint16_t address) {
  pe.state = Pe::State::running;
  pe.pc = pe.task_entry = address;
  pe.registers[reg::stack_pointer] = pe.code->stack;
  pe.registers[reg::return_address] = end_of_task;
  pe.registers[undefined_registers] &= ~registers_of_task;
}

// The vendor does not publish the order. Here local tasks go first, then those of wavelets, each by lowest
// id, and then the host's call. None has a second turn while another waits for its first.
bool start_task(Tick& tick) {
  Pe& pe = tick.pe;
  Tasks& tasks = pe.tasks;
  pe.may_have_task = false;
  const std::uint64_t by_wavelet = pe.router.delivered != 0 ? woken_by_wavelets(tick) : 0;
  const std::uint64_t handlers = tasks.handlers_due != 0 ? bit_at(teardown_task) : 0;
  std::uint64_t eligible = (((tasks.activated & tasks.bound) | handlers) & ~tasks.blocked) | by_wavelet;
  const HostCall* call = tasks.in_host_call ? nullptr : tick.fabric.next_call(pe);
  if ((eligible & tasks.high_priority) != 0) {
    eligible &= tasks.high_priority;
    call = nullptr;
  }
  // A new round begins once everything that is eligible has had its turn.
  if ((eligible & ~tasks.served) == 0 && (call == nullptr || tasks.host_served)) {
    tasks.served = 0;
    tasks.host_served = false;
  }
  eligible &= ~tasks.served;
  if (eligible == 0) {
    if (call != nullptr) start_call(tick, *call);
    return call != nullptr;
  }

  const std::uint64_t local = eligible & ~by_wavelet;
  const unsigned id = std::countr_zero(local != 0 ? local : eligible);
  tasks.served |= bit_at(id);
  if (tick.is_checked()) [[unlikely]] {
    acquire(tick, sync::task(id));
    if (id == teardown_task) acquire(tick, sync::fabric);
  }
  if ((handlers & bit_at(id)) != 0) {
    start_handler(pe);
  } else if ((by_wavelet & bit_at(id)) != 0) {
    start_on_wavelet(tick, id);
    // The router may be waiting for the room.
    tick.again_at(tick.now + 1);
  } else {
    tasks.activated &= ~bit_at(id);
    enter_task(pe, tasks.entries[id]);
  }
  return true;
}

void bind_task(Tick& tick, Service kind, std::uint32_t id, std::uint16_t entry) {
  Tasks& tasks = tick.pe.tasks;
  const auto set_other = [&](std::uint32_t first) {
    tasks.other_entries.set(first + id, entry, tick.results.arena);
  };
  if (kind == Service::bind_control) return set_other(0);
  if (kind == Service::bind_teardown) return set_other(Tasks::first_handler);
  if (kind == Service::bind_empty) return set_other(Tasks::first_handler + colour_count);
  tasks.entries[id] = entry;
  tasks.bound |= bit_at(id);
  tasks.take_wavelets |= bit_at(id);
  if (kind == Service::bind_data) tasks.take_data |= bit_at(id);
}

void activate(Tick& tick, Word id) {
  if (!check_id(tick, id)) return;
  Tasks& tasks = tick.pe.tasks;
  if ((tasks.bound & bit_at(id)) == 0 && !tick.setting_up)
    tick.warn(WarningKind::unbound_task, "task id {} is activated, but no task is bound to it", id);
  tasks.activated |= bit_at(id);
  tick.pe.may_have_task = true;
  release_task(tick, id);
  tick.trace("activates task {}", id);
}

void set_blocked(Tick& tick, Word id, bool blocked) {
  Tasks& tasks = tick.pe.tasks;
  const char* verb = blocked ? "blocks" : "unblocks";
  if (const Word thread = id - first_microthread_id; thread < microthread_count) {
    tick.pe.blocked_microthreads =
        (tick.pe.blocked_microthreads & ~bit_at(thread)) | (blocked ? bit_at(thread) : 0);
    // Another stream's end may unblock a stream that has already been passed over in this cycle.
    if (!tick.pe.streams.empty()) tick.again_at(tick.now + 1);
    return tick.trace("{} microthread {}", verb, thread);
  }
  if (!check_id(tick, id)) return;
  tasks.blocked = (tasks.blocked & ~bit_at(id)) | (blocked ? bit_at(id) : 0);
  tasks.take_wavelets |= bit_at(id);
  if (!blocked) release_task(tick, id);
  tick.trace("{} task {}", verb, id);
}

void raise_teardown_task(Tick& tick, std::uint32_t colours) {
  Tasks& tasks = tick.pe.tasks;
  tasks.torn_down |= colours;
  tick.pe.may_have_task = true;
  if ((tasks.bound & bit_at(teardown_task)) != 0)
    tasks.activated |= bit_at(teardown_task);
  else
    tasks.handlers_due |= colours | std::uint64_t{tick.pe.queues.flushed} << colour_count;
  tick.made_progress();
}

std::optional<unsigned> data_task_of(const Chip& chip, const Pe& pe, unsigned colour) {
  if (chip.generation == 2) return colour;
  const unsigned queue = pe.queues.input_of[colour];
  return queue == Queues::no_queue ? std::nullopt : std::optional(queue);
}

std::uint32_t claimed_colours(const Pe& pe) {
  std::uint32_t colours = 0;
  for (const auto& stream : pe.streams)
    for (const Cursor* source : {&stream->first, &stream->second})
      if (!stream->finished && source->kind == Cursor::Kind::fabric) colours |= 1U << source->colour;
  return colours;
}

}  // namespace tilevm::wse
