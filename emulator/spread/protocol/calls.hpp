#pragma once

// All that a host can ask of a serving process. Each of the host's connections has a Session there, which
// holds a part of a machine, a rank of DPUs or some tiles of a graph. To add a call, declare it here, list it
// in `Calls`, and define it in the folder `server`.
//
// A frame from the host is a batch of calls, each a CallHeader and its arguments. The process makes them in
// order, and ends each batch with a frame that is `done` or `failed`.

#include "tilevm/emulator/dpu/handle.hpp"
#include "tilevm/emulator/ipu/device.hpp"
#include "tilevm/emulator/spread/protocol/images.hpp"
#include "tilevm/emulator/spread/protocol/launches.hpp"
#include "tilevm/emulator/wse/wafer.hpp"

namespace tilevm::spread {

struct Session;

// The same bytes on any core.
struct Extent {
  Space space = 0;
  std::uint32_t address = 0;
  std::uint32_t size = 0;

  bool operator==(const Extent&) const = default;
};

// What a part knows only once the whole launch has ended.
struct LaunchEnd {
  Diagnostics warnings;
  std::optional<profile::ProfileRecord> profile;
};

struct ChangedCode {
  std::uint32_t code_base = 0;
  std::vector<Operation> portable_code;
};

// One process's share of a round of an exchange among a graph's tiles. Each list makes or takes apart one
// message, except that those which a process receives from itself go straight from tile to tile.
struct ExchangeShare {
  // By the other process.
  std::map<std::uint32_t, std::vector<ipu::Move>> sent;
  std::map<std::uint32_t, std::vector<ipu::Move>> received;
};

struct LoadedWafer {
  // The process that holds each row.
  std::vector<std::uint32_t> owners;
  Cycle cycle = 0;
};

// A wse::Goal, with a flag in place of its callback.
struct WaferGoal {
  bool unblocked = false;
  std::vector<wse::Port> sent;
  std::vector<wse::Port> received;
  std::size_t count = 0;
  std::uint64_t duration = 0;
  std::uint64_t linger = 0;
  bool may_be_interrupted = false;
};

// A wse::RunResult, and what else the host learns from a run.
struct WaferRun {
  struct Outcome {
    std::uint64_t hops = 0;
    std::uint64_t batched_cycles = 0;
    std::uint64_t memoised_ticks = 0;
    bool interrupted = false;
    bool deadlocked = false;
    bool stalled = false;
  };

  LaunchResult result;
  Outcome outcome;
  Cycle cycle = 0;
  std::optional<profile::ProfileRecord> profile;
};

namespace served {

// Frees what the session holds.
void end_session(Session&);

// Machines. The calls that take a `count` may answer for fewer cores, but for at least one.

void load_part(Session&, const PackedImage& image, std::uint32_t first, std::uint32_t count);
Bytes read_cores(Session&, std::uint32_t first, std::uint32_t count, Extent extent);
void write_core(Session&, std::uint32_t core, Space space, std::uint32_t address, ByteView data);
void name_memory(Session&, const std::string& name, Extent extent);
std::vector<std::string> describe_cores(Session&, std::uint32_t first, std::uint32_t count,
                                        const std::string& topic);
// The two steps of MachinePart.
LaunchResult run_part(Session&, const Launch& launch, const RunRequest& request);
LaunchEnd end_part(Session&, const Statistics& whole);

// A rank's DPUs, as in dpu::Handle. A `slot` is a DPU's place in the rank.

void make_dpu(Session&, std::uint32_t slot, ByteView chip, std::uint32_t number);
// Sets the program that `load_dpu` loads.
void choose_program(Session&, const PackedImage& image);
void load_dpu(Session&, std::uint32_t slot);
Bytes read_dpus(Session&, std::uint32_t first_slot, std::uint32_t count, Extent extent);
void write_dpu(Session&, std::uint32_t slot, Space space, std::uint32_t address, ByteView data);
// Gives nothing if IRAM held these instructions already.
std::optional<ChangedCode> write_code(Session&, std::uint32_t slot, std::uint32_t address, ByteView data);
void note_written(Session&, std::uint32_t slot, Extent extent);
dpu::Log log_of_dpu(Session&, std::uint32_t slot);
dpu::Snapshot snapshot_dpu(Session&, std::uint32_t slot);
void restore_dpu(Session&, std::uint32_t slot, const dpu::Snapshot& snapshot);
std::vector<std::uint32_t> faulted_slots(Session&);
// Makes these DPUs the session's part of a machine, as its cores from `first` on.
void select_dpus(Session&, const std::vector<std::uint32_t>& slots, std::uint32_t first);

// A graph's tiles, as in ipu::Device.

void load_tiles(Session&, const std::map<std::uint32_t, PackedImage>& images, const ipu::TileMap& tiles,
                const ipu::DeviceSettings& settings, std::uint64_t group, std::uint32_t processes);
void define_exchange(Session&, std::uint32_t number, const std::vector<ExchangeShare>& rounds);
// All the processes that have a share must make this call.
void make_exchange(Session&, std::uint32_t number);
Bytes read_tiles(Session&, const std::vector<ipu::Move>& moves);
void write_tiles(Session&, const std::vector<ipu::Move>& moves, ByteView data);
// Makes these tiles the session's part of a machine, as its cores from `first` on.
void select_tiles(Session&, const std::vector<ipu::TileStart>& starts, Cycle now, std::uint32_t first);
bool has_consensus(Session&, const std::vector<ipu::TileStart>& starts);
ipu::ControlMap controls_of_tiles(Session&);
void set_controls(Session&, const ipu::ControlMap& controls);

// A wafer's region, as in wse::Wafer. These calls are made on all regions at once, and process 0's answer is
// the whole wafer's.

LoadedWafer load_wafer(Session&, const PackedImage& image, std::uint64_t group, std::uint32_t regions);
WaferRun launch_wafer(Session&, const Launch& launch, const RunRequest& request);
WaferRun run_wafer(Session&, const WaferGoal& goal, const RunRequest& request);
void call_wafer(Session&, const std::string& function, const std::vector<std::uint32_t>& arguments);
void listen_to_colour(Session&, std::uint32_t colour);
Diagnostics check_end_of_run(Session&);
std::vector<std::string> describe_waits(Session&, std::uint32_t first, std::uint32_t count);

// These go to the region that has the port.

void send_wavelets(Session&, wse::Port port, const std::vector<std::uint32_t>& wavelets);
void listen_to_port(Session&, wse::Port port);
std::vector<std::uint32_t> take_wavelets(Session&, wse::Port port, std::size_t count);

}  // namespace served

template <auto... calls>
struct CallList {
  template <auto call>
  static consteval std::uint8_t number_of() {
    constexpr bool matches[] = {std::is_same_v<CallList<call>, CallList<calls>>...};
    std::uint8_t number = 0;
    // For a call outside the list this runs off the end, which is a compile error.
    while (!matches[number]) ++number;
    return number;
  }
};

using Calls =
    CallList<served::end_session, served::load_part, served::read_cores, served::write_core,
             served::name_memory, served::describe_cores, served::run_part, served::end_part,
             served::make_dpu, served::choose_program, served::load_dpu, served::read_dpus, served::write_dpu,
             served::write_code, served::note_written, served::log_of_dpu, served::snapshot_dpu,
             served::restore_dpu, served::faulted_slots, served::select_dpus, served::load_tiles,
             served::define_exchange, served::make_exchange, served::read_tiles, served::write_tiles,
             served::select_tiles, served::has_consensus, served::controls_of_tiles, served::set_controls,
             served::load_wafer, served::launch_wafer, served::run_wafer, served::call_wafer,
             served::listen_to_colour, served::check_end_of_run, served::describe_waits,
             served::send_wavelets, served::listen_to_port, served::take_wavelets>;

// Packs and unpacks the arguments of a call of this type.
template <class Function>
struct Signature;

template <class Returned, class... Parameters>
struct Signature<Returned (*)(Session&, Parameters...)> {
  using Result = Returned;
  using Arguments = std::tuple<std::remove_cvref_t<Parameters>...>;

  static void put(Packer& out, const std::remove_cvref_t<Parameters>&... arguments) { out.put(arguments...); }
};

struct CallHeader {
  std::uint8_t number = 0;
  // The host has gone on without waiting for this call, so its failure ends the session.
  bool is_posted = false;
};

// The first byte of a serving process's frame. The last call's result follows `done`, and a CallFailure
// follows `failed`.
enum class Reply : std::uint8_t { done, failed, events };

struct CallFailure {
  enum class Kind : std::uint8_t {
    // The call threw Error, and the session goes on.
    refused,
    // The call needed another process, on which it had failed.
    abandoned,
    // The session has ended.
    fatal,
  };

  Kind kind = Kind::fatal;
  // As in Error.
  Diagnostics diagnostics;
  std::string rendered;
};

}  // namespace tilevm::spread

namespace tilevm {

template <>
inline constexpr std::size_t packed_members<dpu::Log> = 2;
template <>
inline constexpr std::size_t packed_members<ipu::TileContents> = 2;
template <>
inline constexpr std::size_t packed_members<spread::ExchangeShare> = 2;
template <>
inline constexpr std::size_t packed_members<spread::LaunchEnd> = 2;
template <>
inline constexpr std::size_t packed_members<spread::ChangedCode> = 2;
template <>
inline constexpr std::size_t packed_members<spread::LoadedWafer> = 2;
template <>
inline constexpr std::size_t packed_members<spread::WaferGoal> = 7;
template <>
inline constexpr std::size_t packed_members<spread::WaferRun> = 4;
template <>
inline constexpr std::size_t packed_members<spread::CallFailure> = 3;

}  // namespace tilevm
