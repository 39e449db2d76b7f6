#include "tilevm/emulator/spread/host/remote_rank.hpp"

#include <algorithm>
#include <atomic>

#include "tilevm/emulator/spread/host/part_launch.hpp"

namespace tilevm::spread {

// What the DPUs of a rank share.
struct RankSession {
  std::shared_ptr<Connection> connection;
  ReadAhead read_ahead;
  // The session's chosen program.
  std::shared_ptr<const dpu::Executable> program;
};

namespace {

class RemoteHandle final : public dpu::Handle {
 public:
  RemoteHandle(std::shared_ptr<RankSession> rank, std::uint32_t slot, const dpu::Chip& chip,
               std::uint32_t number)
      : Handle(chip, number), rank_(std::move(rank)), slot_(slot) {
    rank_->read_ahead.forget();
    connection().post<served::make_dpu>(slot, pack_chip(chip), number);
  }

  RankSession& rank() const { return *rank_; }
  std::uint32_t slot() const { return slot_; }
  void set_faulted(bool faulted) { has_faulted_ = faulted; }

  void load(std::shared_ptr<const dpu::Executable> executable) override {
    const Program& loaded = executable->program();
    if (rank_->program != executable)
      connection().post<served::choose_program>(pack_image(chip(), {&loaded, 1}));
    rank_->program = executable;
    rank_->read_ahead.forget();
    connection().post<served::load_dpu>(slot_);
    program_ = {std::move(executable), &loaded};
    has_faulted_ = false;
  }

  bool faulted() const override { return has_faulted_; }
  const Program* program() const override { return program_.get(); }

  void note_written(Space space, std::uint32_t address, std::uint32_t size) override {
    connection().post<served::note_written>(slot_, Extent{space, address, size});
  }

  void read(Space space, std::uint32_t address, std::span<std::uint8_t> out) override {
    rank_->read_ahead.read(slot_, space, address, out,
                           [this](std::uint32_t first, std::uint32_t count, Extent extent) {
                             return connection().call<served::read_dpus>(first, count, extent);
                           });
  }

  void write(Space space, std::uint32_t address, ByteView data) override {
    if (space == dpu::iram_space) return write_code(address, data);
    rank_->read_ahead.note_write(slot_, space, address, data);
    for_each_piece(address, data, [&](std::uint32_t at, ByteView piece) {
      connection().post<served::write_dpu>(slot_, space, at, piece);
    });
  }

  dpu::Log log() override { return connection().call<served::log_of_dpu>(slot_); }
  dpu::Snapshot snapshot() override { return connection().call<served::snapshot_dpu>(slot_); }

  void restore(const dpu::Snapshot& snapshot) override {
    connection().post<served::restore_dpu>(slot_, snapshot);
    has_faulted_ = snapshot.fault.kind != dpu::FaultRegisters::Kind::none;
  }

 private:
  Connection& connection() const { return *rank_->connection; }

  // The host's copy of the program must follow, since traces and profiles show its code.
  void write_code(std::uint32_t address, ByteView data) {
    rank_->read_ahead.forget();
    std::optional<ChangedCode> changed = connection().call<served::write_code>(slot_, address, data);
    if (!changed) return;
    Program edited = program_ ? *program_ : Program{.chip = &chip(), .entry = 0};
    edited.code_base = changed->code_base;
    edited.code = local_code(std::move(changed->portable_code), chip());
    program_ = std::make_shared<const Program>(std::move(edited));
  }

  std::shared_ptr<RankSession> rank_;
  std::uint32_t slot_;
  std::shared_ptr<const Program> program_;
  // A host may poll this from any thread.
  std::atomic<bool> has_faulted_ = false;
};

// Making one sends nothing, so its ranks need to be locked only for its use.
class RanksProxy final : public Proxy<Machine> {
 public:
  explicit RanksProxy(std::span<dpu::Handle* const> handles) {
    for (dpu::Handle* handle : handles) {
      const std::shared_ptr<Connection>& connection =
          dpus_.emplace_back(&dynamic_cast<RemoteHandle&>(*handle))->rank().connection;
      if (parts_.empty() || parts_.back().connection != connection)
        parts_.push_back({connection, parts_.empty() ? 0 : parts_.back().end()});
      ++parts_.back().count;
    }
  }

  std::uint32_t core_count() const override { return dpus_.size(); }
  std::string core_name(std::uint32_t core) const override {
    return fmt::format("DPU {}", dpus_[core]->number());
  }
  std::string thread_name(std::uint32_t thread) const override { return fmt::format("tasklet {}", thread); }
  const Program& program(std::uint32_t core) const override { return *dpus_[core]->program(); }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    checked(core, space, address, out.size()).read(space, address, out);
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    checked(core, space, address, data.size()).write(space, address, data);
    dpus_[core]->note_written(space, address, data.size());
  }

  LaunchResult launch(const Launch& launch, const EngineOptions& options) override {
    return change([&] {
      for (const Part& part : parts_) select(part);
      LaunchResult result = launch_parts(*this, parts_, launch, options, profiles_);
      for (const Part& part : parts_) note_faults(part, result.fault.has_value());
      return result;
    });
  }

 private:
  std::span<RemoteHandle* const> dpus_of(const Part& part) const {
    return std::span(dpus_).subspan(part.first, part.count);
  }

  RemoteHandle& checked(std::uint32_t core, Space space, std::uint32_t address, std::size_t size) const {
    if (space != dpu::wram_space && space != dpu::mram_space)
      fail({}, "a host can reach only a DPU's WRAM and MRAM");
    check_host_access(dpus_.at(core)->chip(), space, address, size);
    return *dpus_[core];
  }

  void select(const Part& part) const {
    std::vector<std::uint32_t> slots;
    for (const RemoteHandle* dpu : dpus_of(part)) slots.push_back(dpu->slot());
    dpus_[part.first]->rank().read_ahead.forget();
    part.connection->post<served::select_dpus>(slots, part.first);
  }

  void note_faults(const Part& part, bool has_any) const {
    const auto slots =
        has_any ? part.connection->call<served::faulted_slots>() : std::vector<std::uint32_t>();
    for (RemoteHandle* dpu : dpus_of(part)) dpu->set_faulted(std::ranges::binary_search(slots, dpu->slot()));
  }

  std::vector<RemoteHandle*> dpus_;
  profile::RecordMerger profiles_;
};

}  // namespace

RemoteRank::RemoteRank(std::uint32_t rank_number) : rank_(std::make_shared<RankSession>()) {
  rank_->connection = std::make_shared<Connection>(rank_number % process_count());
}

std::unique_ptr<dpu::Handle> RemoteRank::make_dpu(std::uint32_t slot, const dpu::Chip& chip,
                                                  std::uint32_t number) {
  return std::make_unique<RemoteHandle>(rank_, slot, chip, number);
}

void RemoteRank::flush() { rank_->connection->flush(); }
void RemoteRank::settle() { rank_->connection->settle(); }

std::unique_ptr<Machine> make_proxy(std::span<dpu::Handle* const> dpus) {
  return std::make_unique<RanksProxy>(dpus);
}

}  // namespace tilevm::spread
