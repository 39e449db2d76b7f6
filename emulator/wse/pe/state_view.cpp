#include "tilevm/emulator/wse/pe/state_view.hpp"

#include <fmt/format.h>

#include "tilevm/emulator/unwinder.hpp"
#include "tilevm/emulator/wse/pe/queues.hpp"
#include "tilevm/isa/wse/descriptor_fields.hpp"

namespace tilevm::wse {
namespace {

FrameAction frame_action_of(const Operation& op) {
  return core_frame_action(op, reg::stack_pointer, reg::return_address);
}

constexpr CallingConvention calling_convention{.stack_pointer = reg::stack_pointer,
                                               .return_address = reg::return_address,
                                               .address_mask = UINT16_MAX,
                                               .preserved = r14_to_r21,
                                               .action_of = frame_action_of};

std::string contents_of(const Pipe* pipe) {
  if (pipe == nullptr || pipe->empty()) return "empty";
  const Wavelet first = pipe->front();
  return fmt::format("{} waiting{}, first {}{:#010x}", pipe->size(), pipe->full() ? " (full)" : "",
                     first.control ? "control " : "", first.payload);
}

}  // namespace

std::vector<CallFrame> frames_of(const Pe& pe, std::uint16_t address, std::size_t most) {
  StoppedThread thread{.pc = address, .memory = {pe.memory, pe.resident}};
  std::copy_n(pe.registers.begin(), reg::general_count, thread.registers.begin());
  return unwind(calling_convention, pe.code->frame_info, thread, most);
}

std::vector<DescriptorRegister> dsrs_of(const Pe& pe) {
  constexpr const char* files[dsr_files] = {"dest", "src0", "src1"};
  std::vector<DescriptorRegister> shown;
  for (std::size_t number = 0; number < dsr_files + pe.named_dsrs.size(); ++number) {
    const Dsr& dsr = number < dsr_files ? pe.scratch_dsrs[number] : pe.named_dsrs[number - dsr_files];
    if (dsr.holds == Dsr::Holds::nothing) continue;
    auto& [name, fields] = shown.emplace_back(DescriptorRegister{files[number % dsr_files]});
    if (number >= dsr_files) name += fmt::format(".{}", number / dsr_files - 1);
    const Program& program = *pe.code->program;
    if (dsr.holds == Dsr::Holds::descriptor)
      fields = fields_of(dsr.descriptor, program);
    else if (dsr.holds == Dsr::Holds::pointer)
      fields = {{"kind", "pointer"}, {"address", program.describe(data_space, dsr.value)}};
    else
      fields = {{"kind", "scalar"}, {"value", fmt::format("{:#x}", dsr.value)}};
  }
  return shown;
}

std::string describe_queues(const Chip& chip, const Pe& pe) {
  std::string text;
  for (unsigned queue = 0; queue < pe.queues.colours.size(); ++queue) {
    if (pe.queues.colours[queue] >= colour_count) continue;
    const bool is_input = queue < queue_count;
    text += fmt::format("{} queue {} (depth {}), colour {}: {}\n", is_input ? "input" : "output",
                        queue % queue_count,
                        (is_input ? chip.input_depths : chip.output_depths)[queue % queue_count],
                        pe.queues.colours[queue], contents_of(pipe_of_queue(pe, queue)));
  }
  each_bit(pe.router.delivered, [&](unsigned colour) {
    if (pe.queues.input_of[colour] == Queues::no_queue)
      text += fmt::format("colour {}, without a queue: {}\n", colour,
                          contents_of(pe.router.lanes[colour]->delivery));
  });
  return text.empty() ? "no queue is in use\n" : text;
}

std::string describe_routes(const Pe& pe) {
  std::string text;
  for (unsigned colour = 0; colour < colour_count; ++colour) {
    const Lane* lane = pe.router.lanes[colour];
    if (lane == nullptr || (lane->route == Route{} && lane->waiting == 0)) continue;
    text +=
        fmt::format("colour {}: {}\n", colour, lane->route == Route{} ? "no route" : route_text(lane->route));
    each_bit(lane->waiting, [&](unsigned side) {
      text += fmt::format("  from {}: {}\n", side_names[side], contents_of(lane->inputs[side]));
    });
  }
  return text.empty() ? "no colour is routed\n" : text;
}

std::string describe_tasks(const Pe& pe) {
  std::string text;
  const Tasks& tasks = pe.tasks;
  each_bit(tasks.bound, [&](unsigned id) {
    const auto when = [&](std::uint64_t set, const char* words) { return (set >> id & 1) != 0 ? words : ""; };
    const bool runs = pe.state != Pe::State::idle && pe.task_entry == tasks.entries[id];
    text +=
        fmt::format("task {}, {}{}{}{}{}\n", id, pe.code->program->describe(code_space, tasks.entries[id]),
                    when(tasks.take_data, ", takes data"), runs ? ", running" : "",
                    when(tasks.activated, ", activated"), when(tasks.blocked, ", blocked"));
  });
  for (const auto& stream : pe.streams)
    text += fmt::format("{}, at {}: {} done\n", name_of_thread(stream->thread),
                        pe.code->program->describe(code_space, stream->address), progress_of(*stream));
  if (tasks.in_host_call) text += "the command stream is blocked\n";
  return text.empty() ? "no task is bound\n" : text;
}

}  // namespace tilevm::wse
