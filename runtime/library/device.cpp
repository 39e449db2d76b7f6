// The public class Device: a machine with a kernel loaded, its buffers, and the Monitor that launches it.

#include <atomic>
#include <cstdio>

#include "tilevm/isa/targets.hpp"
#include "tilevm/runtime/grid/domain_shape.hpp"
#include "tilevm/runtime/grid/grid_launch.hpp"
#include "tilevm/runtime/inspect/statistics.hpp"
#include "tilevm/runtime/library/boundary.hpp"
#include "tilevm/runtime/library/structure.hpp"
#include "tilevm/runtime/library/user_observer.hpp"
#include "tilevm/runtime/machine/fit.hpp"
#include "tilevm/runtime/plan/runner.hpp"

namespace tilevm {
namespace {

ByteView view_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

std::span<std::uint8_t> view_of(std::byte* bytes, std::size_t size) {
  return {reinterpret_cast<std::uint8_t*>(bytes), bytes == nullptr ? 0 : size};
}

// The host's array and the symbol may differ in sign, as they may in C.
void check_type(const Buffer& buffer, const std::string& type) {
  if (type.empty() || buffer.type_is_guessed) return;
  const auto unsigned_name = [](std::string name) { return name[0] == 'f' ? name : name.substr(1); };
  if (unsigned_name(type) != unsigned_name(buffer.type.name()))
    fail({}, "'{}' holds {}, and the host's array {}", buffer.name, buffer.type.name(), type);
}

// An offset that splits an element was most likely meant to count elements.
void check_offset(const Buffer& buffer, const std::string& type, std::uint32_t offset) {
  if (!type.empty() && !buffer.type_is_guessed && offset % buffer.type.bytes != 0)
    fail({}, "an offset is in bytes, and {} falls within an element of '{}', which holds {}", offset,
         buffer.name, buffer.type.name());
}

}  // namespace

struct Device::Loaded {
  Loaded(const Kernel::Built& kernel, RunOptions options)
      : machine(load_image(fit_to_machine(kernel.image, options.machine), kernel.cores)),
        chip(machine->chip()),
        buffers(*machine, {}),
        observer(*machine),
        monitor(std::move(options)) {
    // A span with a wrong count would give wrong results and no error.
    buffers.may_guess_counts = false;
  }

  ~Loaded() {
    try {
      finish();
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
    }
  }

  // Runs work that changes the device. It refuses an observer that tries this in the middle of a launch.
  template <class Work>
  std::invoke_result_t<Work> exclusively(Work work) {
    return with_public_errors([&] {
      if (busy.exchange(true)) fail({}, "a device can only be read while it is running a launch");
      // Clears `busy` however the work ends.
      const std::unique_ptr<Loaded, decltype([](Loaded* self) { self->busy = false; })> release(this);
      return work();
    });
  }

  // The rest of the buffer from `offset` on, which must have room for `bytes`.
  Placement locate(const Buffer& buffer, std::uint32_t core, std::uint32_t offset, std::size_t bytes) const {
    if (core >= machine->core_count())
      fail({}, "there is no core {}: the device has {}", core, machine->core_count());
    std::optional<Placement> place = buffers.locate(buffer, core);
    if (!place) fail({}, "{} has no symbol '{}'", machine->core_name(core), buffer.name);
    if (offset > place->size)
      fail({}, "the offset {} is past the end of '{}', which has {} bytes", offset, buffer.name, place->size);
    place->address += offset;
    place->size -= offset;
    if (bytes > place->size)
      fail({}, "the host's array has {} bytes, and '{}' only {}{}", bytes, buffer.name, place->size,
           offset == 0 ? "" : fmt::format(" after the offset {}", offset));
    return *place;
  }

  const Buffer& allocate(const std::string& name, std::size_t bytes, std::optional<ElementType> type,
                         const Placing& placing) {
    BufferSpec spec = new_buffer(*machine, name, placing);
    spec.type = type ? type : ElementType::named("u8");
    spec.count.emplace(Number::unsigned_whole(bytes / spec.type->bytes), SourceLocation{});
    if (bytes % spec.type->bytes != 0) fail({}, "{} bytes are not a whole number of {}", bytes, type->name());
    buffers.declare(spec, true);
    Buffer& buffer = buffers.named(name, {});
    // The host may copy an array of any type into bytes that have no type of their own.
    buffer.type_is_guessed = !type;
    return buffer;
  }

  void write(const Buffer& buffer, ByteView bytes, std::optional<std::uint32_t> core, std::uint32_t offset) {
    for (const std::uint32_t each : core ? std::vector{*core} : buffers.cores_with(buffer)) {
      const Placement place = locate(buffer, each, offset, bytes.size());
      machine->write(each, place.space, place.address, bytes);
    }
  }

  Launch launch_of(const LaunchOptions& options) const {
    if (monitor.has_finished()) fail({}, "this device has finished, and cannot launch again");
    if (options.workers != 1 && !traits_of(chip).host_starts_threads())
      fail({}, "only an IPU has workers to start");
    Launch launch{.entry = options.entry, .arguments = options.arguments, .workers = options.workers};
    for (const auto& [name, value] : options.registers) launch.registers.push_back({name, value});
    return launch;
  }

  Cost cost_of(const Statistics& statistics) const {
    Cost cost{statistics.cycles, statistics.instructions,
              static_cast<double>(statistics.cycles) / chip.clock_hz};
    for (const ThreadStatistics& each : statistics.threads)
      cost.threads.push_back(
          {machine->thread_name(each.thread), each.instructions, each.issuing, each.dma, each.waiting});
    return cost;
  }

  // Ends a launch for the caller: throws what the user's observer threw or the guest's fault, or else prints
  // the warnings.
  Cost conclude(const LaunchResult& result) {
    std::fflush(stdout);
    if (const std::exception_ptr thrown = observer.take_exception()) std::rethrow_exception(thrown);
    Diagnostics messages = monitor.take_found_errors();
    messages.insert(messages.end(), result.warnings.begin(), result.warnings.end());
    if (result.fault) throw GuestFault(render(messages) + render(*result.fault));
    report(messages);
    return cost_of(result.statistics);
  }

  static void report(const Diagnostics& findings) {
    if (has_errors(findings)) throw GuestFault(render(findings));
    std::fputs(render(findings).c_str(), stderr);
  }

  const RunRecord& counted_record() const {
    const RunOptions& options = monitor.options();
    if (!options.counts && options.statistics_file.empty() && !monitor.run_record().counts)
      throw UsageError(render(Diagnostic::error({}, "this device has not counted what it did")
                                  .help("give it the option \"--count\"")));
    return monitor.run_record();
  }

  void finish() {
    const RunEnd end = monitor.finish();
    if (!end.option_errors.empty()) throw Error(end.option_errors);
    report(end.findings);
  }

  std::unique_ptr<Machine> machine;
  const Chip& chip;
  Buffers buffers;
  UserObserver observer;
  Monitor monitor;
  std::atomic<bool> busy = false;
};

Device::Device(const Kernel& kernel, const std::vector<std::string>& options)
    : loaded_(with_public_errors([&] {
        return std::make_unique<Loaded>(*kernel.built_, parse_run_options(options, kernel.built_->machine));
      })) {}

Device::Device(Device&&) noexcept = default;
Device& Device::operator=(Device&&) noexcept = default;
Device::~Device() = default;

std::uint32_t Device::cores() const { return loaded_->machine->core_count(); }

SymbolInfo Device::symbol(const std::string& name, std::optional<std::uint32_t> core) const {
  return with_public_errors([&] {
    const Buffer& buffer = loaded_->buffers.named(name, {});
    if (!core) core = loaded_->buffers.cores_with(buffer).front();
    const Placement place = loaded_->locate(buffer, *core, 0, 0);
    return SymbolInfo{place.address, place.size, buffer.type_is_guessed ? "" : buffer.type.name()};
  });
}

std::uint32_t Device::allocate(const std::string& name, std::uint32_t bytes, const Placing& placing) {
  return loaded_->exclusively(
      [&] { return loaded_->allocate(name, bytes, std::nullopt, placing).placed->address; });
}

std::uint32_t Device::allocate_array(const std::string& name, const HostArray& values,
                                     const Placing& placing) {
  return loaded_->exclusively([&] {
    const Buffer& buffer =
        loaded_->allocate(name, values.bytes_.size(), ElementType::named(values.type_), placing);
    loaded_->write(buffer, view_of(values.bytes_), std::nullopt, 0);
    return buffer.placed->address;
  });
}

std::uint32_t Device::allocate_structure(const std::string& name, const std::vector<StructureField>& fields,
                                         const Placing& placing) {
  return loaded_->exclusively([&] {
    place_structure(loaded_->buffers, new_buffer(*loaded_->machine, name, placing), fields);
    return loaded_->buffers.named(name, {}).placed->address;
  });
}

LaunchOptions Device::allocate_vertex(const std::string& name, const std::string& vertex,
                                      const VertexFields& fields) {
  return loaded_->exclusively([&] {
    const Launch launch =
        place_vertex(loaded_->buffers, new_buffer(*loaded_->machine, name, {}).name, vertex, fields);
    return LaunchOptions{launch.entry, launch.arguments, {}, launch.workers};
  });
}

void Device::check_shape(const std::string& name, Span<std::size_t> shape) const {
  with_public_errors([&] { check_rows(name, shape, loaded_->buffers.named(name, {}).declared_shape, {}); });
}

void Device::check_shape(const std::string& name, Span<std::size_t> shape, const Grid& grid) {
  with_public_errors([&] { check_covers_domain(name, shape, grid, {}); });
}

void Device::write(const std::string& name, const HostArray& values, std::optional<std::uint32_t> core,
                   std::uint32_t offset) {
  loaded_->exclusively([&] {
    const Buffer& buffer = loaded_->buffers.named(name, {});
    check_type(buffer, values.type_);
    check_offset(buffer, values.type_, offset);
    loaded_->write(buffer, view_of(values.bytes_), core, offset);
  });
}

void Device::read_into(const std::string& name, const HostArray& values, std::uint32_t core,
                       std::uint32_t offset) const {
  with_public_errors([&] {
    if (values.writable_ == nullptr && !values.bytes_.empty())
      fail({}, "cannot read '{}' into a const array", name);
    const Buffer& buffer = loaded_->buffers.named(name, {});
    check_type(buffer, values.type_);
    check_offset(buffer, values.type_, offset);
    const Placement place = loaded_->locate(buffer, core, offset, values.bytes_.size());
    loaded_->machine->read(core, place.space, place.address, view_of(values.writable_, values.bytes_.size()));
  });
}

Cost Device::launch(const LaunchOptions& options) {
  return loaded_->exclusively([&] {
    return loaded_->conclude(loaded_->monitor.launch(*loaded_->machine, loaded_->launch_of(options)));
  });
}

Cost Device::launch(const Grid& grid, const Spread& spread, const LaunchOptions& options) {
  return loaded_->exclusively([&] {
    const Tiling tiling(grid, spread.halo);
    if (options.workers != 1) fail({}, "over a grid, a block's threads decide the workers");
    std::vector<SpreadArray> arrays;
    for (const auto& [name, array] : spread.arrays) {
      const Buffer& buffer = loaded_->buffers.named(name, {});
      check_type(buffer, array.type_);
      const std::optional<ElementType> type = ElementType::named(array.type_);
      if (type) check_covers_domain(name, Shape{array.bytes_.size() / type->bytes}, grid, {});
      arrays.push_back({name, {}, view_of(array.bytes_), view_of(array.writable_, array.bytes_.size())});
    }
    return loaded_->conclude(
        launch_grid(*loaded_->machine, loaded_->monitor, loaded_->launch_of(options), tiling, arrays));
  });
}

Cost Device::total() const { return loaded_->cost_of(total_of(loaded_->monitor.run_record())); }

std::map<std::string, double> Device::statistics() const {
  return statistics_by_name(loaded_->counted_record());
}
std::string Device::statistics_json() const { return tilevm::statistics_json(loaded_->counted_record()); }
std::string Device::statistics_csv() const { return tilevm::statistics_csv(loaded_->counted_record()); }

void Device::observe(std::function<void(const Executed&)> observer) {
  loaded_->exclusively([&] {
    loaded_->monitor.detach(loaded_->observer);
    if (observer) loaded_->monitor.attach(loaded_->observer);
    loaded_->observer.function = std::move(observer);
  });
}

void Device::finish() {
  loaded_->exclusively([&] { loaded_->finish(); });
}

}  // namespace tilevm
