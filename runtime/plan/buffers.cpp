#include "tilevm/runtime/plan/buffers.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tilevm/isa/debug_info.hpp"
#include "tilevm/runtime/data/array_file.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace {

constexpr ElementType byte_type{ElementType::Kind::unsigned_integer, 1};
// Buffers are aligned by default for the widest access of any of the machines.
constexpr std::int64_t default_alignment = 16;
// The limits on a buffer's `align` and `offset`.
constexpr std::int64_t most_alignment = 1 << 20;
constexpr std::int64_t most_offset = 1 << 26;

// The type within an array of any number of axes, if it is a scalar, and the array's shape.
std::pair<std::optional<ElementType>, Shape> elements_of(const DataType& variable) {
  Shape shape;
  const DataType* type = &variable;
  for (; type->is_array; type = &type->parts.front())
    shape.push_back(type->size / std::max(type->parts.front().size, 1U));
  return {type->scalar, shape};
}

}  // namespace

std::vector<std::uint32_t> field_offsets(const std::vector<StructField>& fields) {
  std::vector<std::uint32_t> offsets{0};
  for (const StructField& field : fields) {
    offsets.back() = round_up(offsets.back(), field.type.bytes);
    offsets.push_back(offsets.back() + field.type.bytes);
  }
  return offsets;
}

Buffers::Buffers(Machine& machine, const RunPlan& plan)
    : PlanConstants(plan), machine_(machine), grid_(grid_of(plan)) {
  const std::vector<std::string> addressed = plan.addressed_names();
  const std::vector<Separation> separations = separations_of(machine.program(0), plan);
  for (const BufferSpec& spec : plan.buffers)
    declare(spec, std::ranges::count(addressed, spec.name) != 0,
            ranges_to_avoid(spec.name, plan, separations));
}

Buffers Buffers::dry_run() const {
  Buffers copy = *this;
  copy.is_dry_run_ = true;
  return copy;
}

// The symbol on the first core that has it. Without debug information its type is guessed: words if its size
// allows, and otherwise bytes.
std::optional<Buffer> Buffers::from_program(const std::string& name) const {
  for (std::uint32_t each = 0; each < machine_.core_count(); ++each) {
    const std::optional<Placement> place = machine_.locate(each, name);
    if (!place) continue;
    std::optional<DataType> declared;
    if (place->variable != nullptr) declared = DebugInfo(machine_.program(each)).type_of(*place->variable);
    if (declared) {
      auto [type, shape] = elements_of(*declared);
      if (type) return Buffer{.name = name, .type = *type, .declared_shape = std::move(shape)};
    }
    return Buffer{
        .name = name, .type = place->size % 4 == 0 ? ElementType{} : byte_type, .type_is_guessed = true};
  }
  return std::nullopt;
}

void Buffers::refuse_unknown(const std::string& name, const SourceLocation& where) const {
  std::vector<std::string> known;
  for (const auto& each : buffers_) known.push_back(each.first);
  std::ranges::move(machine_.program(0).symbol_names(), std::back_inserter(known));
  throw Error(Diagnostic::error(where, "the program has no symbol '{}'", name)
                  .help("{}", suggest_spelling(name, known)));
}

void Buffers::declare(const BufferSpec& spec, bool addressed, std::span<const AddressRange> avoided) {
  if (buffers_.contains(spec.name)) fail(spec.where, "there are two buffers called '{}'", spec.name);
  const std::optional<Buffer> symbol = spec.place.empty() ? from_program(spec.name) : std::nullopt;
  // Memory that nothing points to is a misspelt symbol.
  if (!symbol && (spec.spread || (spec.place.empty() && !addressed))) refuse_unknown(spec.name, spec.where);
  if (symbol && (spec.alignment || spec.offset))
    fail(spec.where, "'{}' is a symbol of the program, which decides where it lies", spec.name);

  Buffer buffer = symbol.value_or(Buffer{.name = spec.name, .type_is_guessed = true});
  std::optional<ShapedArray> file;
  if (!spec.file.empty() && !symbol) file = read_array(spec.file);
  if (file && !spec.count) refuse_possible_heading(*file, spec.file);
  if (spec.type || file || !spec.fields.empty()) {
    buffer.type = spec.type.value_or(file ? type_shown_by(*file) : byte_type);
    buffer.type_is_guessed = false;
    if (symbol && buffer.type.bytes != symbol->type.bytes) buffer.declared_shape.clear();
  }
  buffer.entries = spec.entries;
  if (spec.count)
    buffer.count = spec.count->evaluate_whole(*this, 0, most_buffer_elements);
  else if (!spec.fields.empty())
    buffer.count = field_offsets(spec.fields).back();
  else if (!symbol && (file || !spec.list.empty()))
    buffer.count = file ? file->values.size() : spec.list.size();

  if (!symbol) {
    if (!buffer.count || buffer.type_is_guessed)
      fail(spec.where, "'{}' is not a symbol of the program, so it needs a type and a count", spec.name);
    const std::uint32_t size = *buffer.count * buffer.type.bytes;
    buffer.host_only = spec.place == "host";
    buffer.placed = buffer.host_only ? Placement{.size = size} : allocate(spec, size, avoided);
  }
  if (spec.spread) spread(spec, buffer);
  buffers_.emplace(spec.name, std::move(buffer));
}

// Gives the buffer its array over the whole domain, which lives on the host.
void Buffers::spread(const BufferSpec& spec, Buffer& buffer) const {
  if (!grid_) fail(spec.where, "'{}' is spread, but there is no 'domain' to spread it over", spec.name);
  if (buffer.type_is_guessed)
    fail(spec.where, "the program does not say what type '{}' has: give one", spec.name);
  const std::uint64_t points = grid_->grid.points();
  if (points > most_buffer_elements)
    fail(spec.where, "the domain has {} points, and a buffer at most {} elements", points,
         most_buffer_elements);
  if (!buffer.count) buffer.count = points;
  if (*buffer.count == 0 || *buffer.count % points != 0)
    fail(spec.where, "the {} values of '{}' cannot be shared among the domain's {} points", *buffer.count,
         spec.name, points);
  buffer.placed = Placement{.size = *buffer.count * buffer.type.bytes};
  buffer.spread.emplace(buffer.placed->size);
}

bool Buffers::allows(const std::optional<Formula>& mask) { return !mask || mask->evaluate(*this).real != 0; }

Triple Buffers::coordinates() const {
  const Triple& extent = grid_->tiling.extent;
  const std::int64_t point = index / values_per_point;
  return {point % extent[0], point / extent[0] % extent[1], point / extent[0] / extent[1]};
}

// The banks or regions of a buffer's rivals, as far as it is known yet where those will lie.
std::vector<AddressRange> Buffers::ranges_to_avoid(const std::string& name, const RunPlan& plan,
                                                   std::span<const Separation> separations) const {
  std::vector<AddressRange> ranges;
  for (const Separation& separation : separations) {
    const auto units_of = [&](std::uint32_t begin, std::uint32_t end) {
      return separation.units_of(machine_.chip(), {begin, end});
    };
    for (const std::string& rival : separation.rivals_of(name)) {
      const auto declared = buffers_.find(rival);
      const auto spec = std::ranges::find(plan.buffers, rival, &BufferSpec::name);
      if (const auto at =
              declared != buffers_.end() ? locate(declared->second, 0) : machine_.locate(0, rival)) {
        ranges.push_back(units_of(at->address, at->address + at->size));
      } else if (spec != plan.buffers.end()) {
        const bool is_interleaved = std::ranges::count(separation.interleaved, rival) != 0;
        const std::string place = spec->place.empty() && is_interleaved ? "region1" : spec->place;
        for (const FreeArea& area : machine_.free_areas())
          if (area.name == place) ranges.push_back(units_of(area.begin, area.end));
      }
    }
  }
  return ranges;
}

std::optional<std::uint32_t> Buffers::first_fit(const BufferSpec& spec, std::uint32_t size,
                                                const FreeArea& area, std::span<const AddressRange> avoided) {
  const std::int64_t alignment =
      spec.alignment ? spec.alignment->evaluate_whole(*this, 1, most_alignment) : default_alignment;
  const std::int64_t offset = spec.offset ? spec.offset->evaluate_whole(*this, 0, most_offset) : 0;
  std::vector<AddressRange> taken(avoided.begin(), avoided.end());
  for (const auto& [name, other] : buffers_)
    if (other.placed && !other.host_only && other.placed->space == area.space && other.placed->size != 0)
      taken.push_back({other.placed->address, other.placed->address + other.placed->size});
  std::ranges::sort(taken, {}, &AddressRange::begin);
  std::uint64_t begin = round_up(area.begin, alignment) + offset;
  for (const AddressRange& other : taken)
    if (begin < other.end && other.begin < begin + size) begin = round_up(other.end, alignment) + offset;
  return begin + size <= area.end ? std::optional<std::uint32_t>(begin) : std::nullopt;
}

Placement Buffers::allocate(const BufferSpec& spec, std::uint32_t size,
                            std::span<const AddressRange> avoided) {
  const std::vector<FreeArea> areas = machine_.free_areas();
  const auto area =
      spec.place.empty() ? areas.begin() : std::ranges::find(areas, spec.place, &FreeArea::name);
  if (area == areas.end()) {
    if (spec.place.empty()) refuse_unknown(spec.name, spec.where);
    std::vector<std::string> names{"host"};
    for (const FreeArea& each : areas) names.push_back(each.name);
    throw Error(Diagnostic::error(spec.where, "there is no free place called '{}'", spec.place)
                    .help("the places are {}", fmt::join(names, ", ")));
  }
  const auto take = [&](const FreeArea& chosen, std::uint32_t begin) {
    if (!is_dry_run_) machine_.name_memory(spec.name, chosen.space, begin, size);
    return Placement{chosen.space, begin, size};
  };
  if (spec.place.empty() && !avoided.empty())
    for (const FreeArea& each : areas)
      if (const auto begin = first_fit(spec, size, each, avoided)) return take(each, *begin);
  if (const auto begin = first_fit(spec, size, *area, {})) return take(*area, *begin);
  fail(spec.where, "the {} bytes of '{}' do not fit in what is left of {} ({:#x} to {:#x})", size, spec.name,
       area->name, area->begin, area->end);
}

Buffer& Buffers::named(const std::string& name, const SourceLocation& where) {
  if (const auto found = buffers_.find(name); found != buffers_.end()) return found->second;
  std::optional<Buffer> symbol = from_program(name);
  if (!symbol) refuse_unknown(name, where);
  return buffers_.emplace(name, std::move(*symbol)).first->second;
}

std::optional<Placement> Buffers::locate(const Buffer& buffer, std::uint32_t on) const {
  if (buffer.spread && on != 0) return std::nullopt;
  std::optional<Placement> place = buffer.placed ? buffer.placed : machine_.locate(on, buffer.name);
  if (!place || !buffer.count) return place;
  const std::uint32_t size = *buffer.count * buffer.type.bytes;
  // A symbol without a size, such as the start of a heap, leaves that to the host.
  if (place->size != 0 && size > place->size)
    fail({}, "{} values of {} do not fit in '{}', which has {} bytes", *buffer.count, buffer.type.name(),
         buffer.name, place->size);
  place->size = size;
  return place;
}

std::vector<std::uint32_t> Buffers::cores_with(const Buffer& buffer) const {
  std::vector<std::uint32_t> cores;
  for (std::uint32_t each = 0; each < machine_.core_count(); ++each)
    if (locate(buffer, each)) cores.push_back(each);
  return cores;
}

Bytes Buffers::read(const Buffer& buffer, std::uint32_t core, const Placement& place) const {
  Bytes bytes(place.size);
  if (buffer.spread)
    std::copy_n(buffer.spread->begin(), bytes.size(), bytes.begin());
  else if (!buffer.host_only)
    machine_.read(core, place.space, place.address, bytes);
  else if (buffer.given.contains(core))
    std::copy_n(buffer.given.at(core).bytes.begin(), bytes.size(), bytes.begin());
  return bytes;
}

void Buffers::write(Buffer& buffer, std::uint32_t core, const Placement& place, ByteView bytes) {
  if (buffer.spread)
    std::ranges::copy(bytes, buffer.spread->begin() + place.address);
  else if (!buffer.host_only && !is_dry_run_)
    machine_.write(core, place.space, place.address, bytes);
}

Number Buffers::variable(const std::string& name, const SourceLocation& where) {
  const auto varying = [&](std::int64_t value) {
    ++varying_uses_;
    return Number::whole(value);
  };
  const std::string_view word = name;
  for (std::size_t axis = 0; values_per_point != 0 && axis < grid_->grid.axes().size(); ++axis)
    if (word == grid_->grid.axes()[axis].name) return varying(coordinates()[axis]);
  if (word == "i") return varying(index);
  if (word == "core") return varying(core);
  if (word == "round") return varying(round);
  if (word == "x") return varying(core % machine_.width());
  if (word == "y") return varying(core / machine_.width());
  if (defines(name)) return PlanConstants::variable(name, where);
  if (word == "cores") return Number::whole(machine_.core_count());
  if (word == "width") return Number::whole(machine_.width());
  if (word == "height") return Number::whole(machine_.core_count() / machine_.width());
  return PlanConstants::variable(name, where);
}

Number Buffers::element(const std::string& buffer, std::optional<std::int64_t> on, std::int64_t at,
                        const SourceLocation& where) {
  ++varying_uses_;
  const Buffer& source = named(buffer, where);
  const std::int64_t owner = source.spread ? 0 : on.value_or(core);
  if (owner < 0 || owner >= machine_.core_count())
    fail(where, "there is no core {}: the run has {}", owner, machine_.core_count());
  const auto found = source.given.find(owner);
  if (found == source.given.end())
    fail(where, "'{}' has not been given values on {} by this point", buffer, machine_.core_name(owner));
  if (at < 0 || static_cast<std::size_t>(at) >= found->second.size())
    fail(where, "{}[{}] does not exist: it has {} elements", buffer, at, found->second.size());
  return found->second[at];
}

std::int64_t Buffers::address(const std::string& name, const SourceLocation& where) {
  ++varying_uses_;
  const Buffer& buffer = named(name, where);
  const std::optional<Placement> place = buffer.spread ? machine_.locate(core, name) : locate(buffer, core);
  if (!place || buffer.host_only) fail(where, "'{}' has no address on {}", name, machine_.core_name(core));
  return place->address;
}

std::int64_t Buffers::count(const std::string& buffer, const SourceLocation& where) {
  if (has_axis(buffer) && !buffers_.contains(buffer)) return PlanConstants::count(buffer, where);
  ++varying_uses_;
  const Buffer& known = named(buffer, where);
  if (known.entries != 0) return static_cast<std::int64_t>(known.entries);
  if (known.type_is_guessed && !may_guess_counts)
    throw Error(Diagnostic::error(where, "'{}' has no type, so its elements cannot be counted", buffer)
                    .help("give the field a count, or make the buffer with allocate_array"));
  return bytes(buffer, where) / known.type.bytes;
}

std::int64_t Buffers::bytes(const std::string& buffer, const SourceLocation& where) {
  ++varying_uses_;
  const Buffer& known = named(buffer, where);
  return locate(known, known.spread ? 0 : core).value_or(Placement{}).size;
}

}  // namespace tilevm
