// The calls of calls.hpp that concern a rank's DPUs.

#include <algorithm>
#include <list>

#include "tilevm/emulator/spread/server/session.hpp"

namespace tilevm::spread {
namespace {

// All the ranks of a process share each program's native code, and keep it when the host loads it again.
std::shared_ptr<const dpu::Executable> shared_executable(const Chip& chip, const Bytes& contents) {
  constexpr std::size_t kept_programs = 32;
  struct Entry {
    Bytes contents;
    std::shared_ptr<const dpu::Executable> executable;
  };
  static std::mutex mutex;
  // The most recently used first.
  static auto& entries = *new std::list<Entry>;

  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
    return &entry.executable->chip() == &chip && entry.contents == contents;
  });
  if (found != entries.end())
    entries.splice(entries.begin(), entries, found);
  else
    entries.push_front({contents, dpu::make_executable(unpack_image(chip, contents))});
  if (entries.size() > kept_programs) entries.pop_back();
  return entries.front().executable;
}

}  // namespace

void served::make_dpu(Session& session, std::uint32_t slot, ByteView chip, std::uint32_t number) {
  // The last launch's machine may point to the DPU that this one replaces.
  session.launch.reset();
  session.machine.reset();
  session.dpus.erase(slot);
  session.dpus.try_emplace(slot, dpu::as_dpu(unpack_chip(chip, session.load_plugin)), number);
}

void served::choose_program(Session& session, const PackedImage& image) {
  session.program = shared_executable(unpack_chip(image.chip, session.load_plugin), image.contents);
}

void served::load_dpu(Session& session, std::uint32_t slot) { session.dpus.at(slot).load(session.program); }

Bytes served::read_dpus(Session& session, std::uint32_t first_slot, std::uint32_t count, Extent extent) {
  // The host has checked the extent only against the first DPU's chip.
  const Chip& chip = session.dpus.at(first_slot).chip();
  Bytes bytes;
  for (std::uint32_t slot = first_slot; slot < first_slot + count; ++slot) {
    const auto dpu = session.dpus.find(slot);
    if (dpu == session.dpus.end() || &dpu->second.chip() != &chip) break;
    bytes.resize(bytes.size() + extent.size);
    dpu->second.read(extent.space, extent.address, std::span(bytes).last(extent.size));
  }
  return bytes;
}

void served::write_dpu(Session& session, std::uint32_t slot, Space space, std::uint32_t address,
                       ByteView data) {
  session.dpus.at(slot).write(space, address, data);
}

std::optional<ChangedCode> served::write_code(Session& session, std::uint32_t slot, std::uint32_t address,
                                              ByteView data) {
  dpu::LocalHandle& handle = session.dpus.at(slot);
  const std::shared_ptr<const dpu::Executable> before = handle.dpu().state().executable;
  handle.write(dpu::iram_space, address, data);
  if (handle.dpu().executable() == before.get()) return std::nullopt;
  return ChangedCode{handle.program()->code_base, portable_code(handle.program()->code, handle.chip())};
}

void served::note_written(Session& session, std::uint32_t slot, Extent extent) {
  session.dpus.at(slot).note_written(extent.space, extent.address, extent.size);
}

dpu::Log served::log_of_dpu(Session& session, std::uint32_t slot) { return session.dpus.at(slot).log(); }

dpu::Snapshot served::snapshot_dpu(Session& session, std::uint32_t slot) {
  return session.dpus.at(slot).snapshot();
}

void served::restore_dpu(Session& session, std::uint32_t slot, const dpu::Snapshot& snapshot) {
  session.dpus.at(slot).restore(snapshot);
}

std::vector<std::uint32_t> served::faulted_slots(Session& session) {
  std::vector<std::uint32_t> slots;
  for (const auto& [slot, handle] : session.dpus)
    if (handle.faulted()) slots.push_back(slot);
  return slots;
}

void served::select_dpus(Session& session, const std::vector<std::uint32_t>& slots, std::uint32_t first) {
  std::vector<dpu::Dpu*> dpus;
  for (const std::uint32_t slot : slots) dpus.push_back(&session.dpus.at(slot).dpu());
  session.launch.reset();
  session.machine = dpu::make_machine(std::move(dpus));
  session.first_core = first;
}

}  // namespace tilevm::spread
