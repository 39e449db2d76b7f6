#include "tilevm/emulator/spread/host/parts.hpp"

#include <algorithm>

namespace tilevm::spread {
namespace {

constexpr std::uint32_t descriptions_at_once = 1024;

bool shares_process(const Part& part, std::span<const Part> others) {
  return std::ranges::any_of(
      others, [&](const Part& other) { return other.connection->process() == part.connection->process(); });
}

}  // namespace

void call_all(std::span<const Part> parts, const PartAction& start, const PartAction& finish,
              bool takes_turns) {
  std::vector<Refusal> refusals;
  try {
    for (std::size_t finished = 0, started = 0; finished < parts.size(); ++finished) {
      for (; started < parts.size(); ++started) {
        if (takes_turns && shares_process(parts[started], parts.subspan(finished, started - finished))) break;
        start(parts[started]);
      }
      try {
        finish(parts[finished]);
      } catch (const Refusal& refusal) {
        refusals.push_back(refusal);
      }
    }
    if (refusals.empty()) return;
    if (refusals.size() < parts.size() || std::ranges::any_of(refusals, &Refusal::was_abandoned))
      throw *std::ranges::min_element(refusals, {}, &Refusal::was_abandoned);
  } catch (...) {
    for (const Part& part : parts) part.connection->abandon();
    throw;
  }
  throw refusals.front();
}

std::unique_lock<std::recursive_mutex> Parts::hold() const {
  std::unique_lock lock(mutex_);
  if (is_changing_) fail({}, "under `tilevm mpi`, a machine cannot be read or changed during its launch");
  return lock;
}

const Part& Parts::part_of(std::uint32_t core) const {
  const auto part = std::ranges::upper_bound(parts_, core, {}, &Part::end);
  if (part == parts_.end()) fail({}, "there is no core {}: the machine has {}", core, parts_.back().end());
  return *part;
}

void Parts::read_core(std::uint32_t core, Space space, std::uint32_t address,
                      std::span<std::uint8_t> out) const {
  const std::unique_lock lock = hold();
  read_ahead_.read(
      core, space, address, out, [this](std::uint32_t first, std::uint32_t count, Extent extent) {
        const Part& part = part_of(first);
        return part.connection->call<served::read_cores>(first, std::min(count, part.end() - first), extent);
      });
}

void Parts::write_core(std::uint32_t core, Space space, std::uint32_t address, ByteView data) {
  const std::unique_lock lock = hold();
  forget_descriptions();
  read_ahead_.note_write(core, space, address, data);
  for_each_piece(address, data, [&](std::uint32_t at, ByteView piece) {
    part_of(core).connection->post<served::write_core>(core, space, at, piece);
  });
}

std::string Parts::describe_core(std::uint32_t core, std::string_view topic) const {
  const std::unique_lock lock = hold();
  const std::string name(topic);
  Descriptions& known = descriptions_[name];
  if (core - known.first >= known.texts.size())
    known = {core,
             fetch_descriptions(core, std::min(descriptions_at_once, part_of(core).end() - core), name)};
  return known.texts.at(core - known.first);
}

std::vector<std::string> Parts::fetch_descriptions(std::uint32_t first, std::uint32_t count,
                                                   const std::string& topic) const {
  return part_of(first).connection->call<served::describe_cores>(first, count, topic);
}

void refuse_debugging() { fail({}, "a core's registers and stack cannot be inspected under `tilevm mpi`"); }

}  // namespace tilevm::spread
