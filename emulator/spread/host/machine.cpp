// The proxy of a machine of tiles or DPUs. Each process holds an equal run of its cores.

#include "tilevm/emulator/spread.hpp"
#include "tilevm/emulator/spread/host/part_launch.hpp"
#include "tilevm/emulator/spread/host/wafer.hpp"
#include "tilevm/isa/targets.hpp"

namespace tilevm::spread {
namespace {

class CoresProxy final : public Proxy<Machine> {
 public:
  CoresProxy(const std::shared_ptr<const Image>& image, std::uint32_t cores)
      : specimen_(make_part(image, 0, 1)) {
    const std::uint32_t processes = std::min(process_count(), cores);
    for (std::uint32_t process = 0, first = 0; process < processes; ++process) {
      const std::uint32_t count = cores / processes + (process < cores % processes ? 1 : 0);
      first = parts_.emplace_back(Part{std::make_shared<Connection>(process), first, count}).end();
    }
    const PackedImage packed = pack_image(*image);
    call_all(
        parts_,
        [&](const Part& part) { part.connection->start<served::load_part>(packed, part.first, part.count); },
        [](const Part& part) { part.connection->finish<served::load_part>(); });
  }

  std::uint32_t core_count() const override { return parts_.back().end(); }
  std::string core_name(std::uint32_t core) const override { return fmt::format("{} {}", noun_, core); }
  std::string thread_name(std::uint32_t thread) const override { return specimen_->thread_name(thread); }
  const Program& program(std::uint32_t) const override { return specimen_->program(0); }
  std::optional<Placement> locate(std::uint32_t, std::string_view name) const override {
    return specimen_->locate(0, name);
  }
  std::vector<FreeArea> free_areas() const override { return specimen_->free_areas(); }

  void name_memory(std::string name, Space space, std::uint32_t address, std::uint32_t size) override {
    const std::unique_lock lock = hold();
    for (const Part& part : parts_)
      part.connection->post<served::name_memory>(name, Extent{space, address, size});
  }

  void read(std::uint32_t core, Space space, std::uint32_t address,
            std::span<std::uint8_t> out) const override {
    check_access(core, space, address, out.size());
    read_core(core, space, address, out);
  }

  void write(std::uint32_t core, Space space, std::uint32_t address, ByteView data) override {
    check_access(core, space, address, data.size());
    write_core(core, space, address, data);
  }

  LaunchResult launch(const Launch& launch, const EngineOptions& options) override {
    return change([&] { return launch_parts(*this, parts_, launch, options, profiles_); });
  }

 private:
  // A write is not waited for, so it must be checked here. The specimen knows which spaces a host may reach.
  void check_access(std::uint32_t core, Space space, std::uint32_t address, std::size_t size) const {
    if (core >= core_count()) fail({}, "there is no {}: the machine has {}", core_name(core), core_count());
    check_host_access(chip(), space, address, size);
    specimen_->read(0, space, address, {});
  }

  // One core that never runs. It answers the questions whose answer is the same for all.
  std::unique_ptr<Machine> specimen_;
  // "tile" or "DPU".
  std::string noun_ = specimen_->core_name(0).substr(0, specimen_->core_name(0).find(' '));
  profile::RecordMerger profiles_;
};

}  // namespace

std::unique_ptr<Machine> make_proxy(std::shared_ptr<const Image> image, std::uint32_t cores) {
  if (traits_of(*image->chip).has_fabric()) return make_wafer_proxy(std::move(image));
  return std::make_unique<CoresProxy>(image, cores);
}

}  // namespace tilevm::spread
